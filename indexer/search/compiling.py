"""Numba's side of `loops.py`. Importing it loads Numba."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from numba.extending import overload
from numba.typed import List

from pagekin.indexer.kernel_cache import cached_kernel, source_digest

# A damaged segment must raise an IndexError, as it does in Python.
_OPTIONS: Any = {"boundscheck": True, "error_model": "numpy"}
_FOLDER = Path(__file__).parent
_USERS = [path for path in _FOLDER.glob("*.py") if b"search.loops import" in path.read_bytes()]
# Constants and layouts are compiled in, and the loops take some from the rest of the indexer.
_OTHERS = _FOLDER.parent / "index/segment.py", _FOLDER.parent / "analysis/folding.py"
_DIGEST = source_digest([*_USERS, Path(__file__), *_OTHERS])


# What takes the place of the functions of `loops.py` that only Python can run.
_IN_NUMBA: dict[str, Callable] = {
    "zeros": lambda size, dtype: np.zeros(size, dtype),
    "empty": lambda size, dtype: np.empty(size, dtype),
}


def compiled(function: Callable, helpers: Mapping[Callable, bool]) -> Any:
    """`helpers` are the functions that it may call, and whether each is lean."""
    for helper, is_lean in list(helpers.items()):
        _make_known(helper, is_lean)
    return _kernel(function)


@cache
def _make_known(helper: Callable, is_lean: bool) -> None:
    body = _IN_NUMBA.get(helper.__name__, helper)
    overload(helper, jit_options=_OPTIONS | {"_nrt": not is_lean}, strict=False)(lambda *_: body)


@cache
def _kernel(function: Callable) -> Any:
    return cached_kernel(FunctionType(function.__code__, function.__globals__), _DIGEST, **_OPTIONS)


def typed_list(items: Sequence[Any]) -> Any:
    """`List(items)` would compile its methods anew in each process."""
    made = _kernel(_list_of)(items[0])
    for item in items[1:]:
        _kernel(_append)(made, item)
    return made


def _list_of(item: Any) -> Any:
    made = List()
    made.append(item)
    return made


def _append(items: Any, item: Any) -> None:
    items.append(item)
