"""Compiles a function with Numba, and keeps the code for later processes. Importing it loads Numba."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event
from xxhash import xxh32_hexdigest


def source_digest(paths: Iterable[Path]) -> str:
    return xxh32_hexdigest(b"".join(path.read_bytes() for path in sorted(paths)))


def cached_kernel(function: Callable, digest: str, **options: Any) -> Any:
    """`digest` is that of all the source that the function depends on."""
    # Numba names its cache files after the function. It notices a change only in the function's own file,
    # and fails on a file whose types have since been renamed, so each version of the source gets new names.
    function.__qualname__ += "_" + digest
    compiled = njit(function, nogil=True, **options)
    # Numba keeps the code beside the package or else in the user's cache, and raises if it can write neither.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.said and compiling.data["dispatcher"].py_func.__module__.startswith("pagekin."):
            self.said = True
            logging.getLogger("pagekin").info("Compiling kernels. This happens once for each install.")

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
