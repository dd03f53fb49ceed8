"""Loops that Python runs at first, and that Numba compiles once a process has searched enough to repay it.

Loading Numba takes longer than a whole `pagekin search`, while Python runs the loops of a usual query in
milliseconds. Each loop is written once, in the part of Python that Numba knows. Python's run is given
memoryviews in place of arrays, since their items are plain numbers, which are fast and behave as Numba's do.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

Array = Any  # a memoryview in Python, and an array in compiled code
Function = TypeVar("Function", bound=Callable)

_STEPS_A_CALL = 50
_steps_left = 2_000_000  # Python takes about as long for these as Numba takes to load
_helpers: dict[Callable, bool] = {}  # and whether each is lean
_warming_up = threading.local()


class Loop:
    """A decorator for a function that returns a tuple of arrays.

    A call starts with one more argument: about how many items the loop will visit. `Records` may come next.
    Every argument must have the same type in each call, or the loop is compiled again.
    """

    def __init__(self, function: Callable) -> None:
        self._function = function

    def __call__(self, steps: int, first: Any, *rest: Any) -> Any:
        global _steps_left
        _steps_left -= steps + _STEPS_A_CALL
        if _steps_left < 0 or vars(_warming_up):
            return self._compiled(first.typed if type(first) is Records else first, *rest)
        return tuple(map(np.asarray, self._function(*map(_plain, (first, *rest)))))

    @cached_property
    def _compiled(self) -> Callable:
        from pagekin.indexer.search.compiling import compiled

        return compiled(self._function, _helpers)


def helper(function: Function) -> Function:
    """Marks a function that loops may call."""
    _helpers[function] = False
    return function


def lean(function: Function) -> Function:
    """Marks a helper that makes and returns no array. Counting references would cost more than its work."""
    _helpers[function] = True
    return function


@helper
def zeros(size: Any, dtype: Any) -> Array:
    return np.zeros(size, dtype).data


@helper
def empty(size: int, dtype: Any) -> Array:
    return np.empty(size, dtype).data


class Records:
    """Named tuples of arrays, as a list that costs no more to pass to a loop than one array does."""

    def __init__(self, items: Sequence[Any]) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    @cached_property
    def plain(self) -> list[Any]:
        return [item._make(map(_plain, item)) for item in self._items]

    @cached_property
    def typed(self) -> Any:
        from pagekin.indexer.search.compiling import typed_list

        return typed_list(self._items)


@contextmanager
def warming_up() -> Iterator[None]:
    """This thread compiles the loops that it runs in the block. The others use them when it has ended."""
    global _steps_left
    _warming_up.now = True
    try:
        yield
    finally:
        del _warming_up.now
        _steps_left = -1


def _plain(argument: Any) -> Any:
    if isinstance(argument, Records):
        return argument.plain
    if isinstance(argument, tuple):
        return tuple(map(_plain, argument))
    return argument.data if isinstance(argument, np.ndarray) else argument
