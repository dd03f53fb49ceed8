"""Spares processes that work on blocks from asking the system for the same memory again and again."""

import ctypes
import platform
from functools import cache

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


@cache
def keep_freed_memory() -> None:
    """It changes the whole process, so it is for commands and workers, not for a user's own program."""
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_TRIM_THRESHOLD, 200 << 20)
        set_option(_MMAP_THRESHOLD, 32 << 20)
