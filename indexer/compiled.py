"""What the Numba kernels share. They check no bounds: callers hand them sound arrays."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from scipy import sparse

from pagekin.indexer.kernel_cache import cached_kernel, source_digest

Number = Any  # a NumPy scalar, which Numba types for itself
inlined: Any = njit(inline="always")


@cache
def _source_digest(folder: Path) -> str:
    """Of this file, and of a folder's files that use it. A kernel calls no kernel of another folder."""
    users = [path for path in folder.glob("*.py") if __name__.encode() in path.read_bytes()]
    return source_digest([Path(__file__), *users])


def kernel(function: Callable, **options: Any) -> Any:
    digest = _source_digest(Path(function.__code__.co_filename).parent)
    return cached_kernel(function, digest, fastmath={"reassoc", "contract"}, error_model="numpy", **options)


def lean(function: Callable) -> Any:
    """A kernel that allocates nothing. Counting references to its arrays would cost more than its work."""
    return kernel(function, _nrt=False)


def frozen(array: np.ndarray, dtype: Any) -> np.ndarray:
    """A read-only view. Mapped and fresh arrays then have one type, and a kernel compiles once."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


class Rows(NamedTuple):
    """A sparse matrix as kernels take it. Unsigned indices spare them a test for negatives."""

    offsets: np.ndarray
    terms: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Rows":
        terms = frozen(matrix.indices, np.int32).view(np.uint32)
        return cls(frozen(matrix.indptr, np.uint32), terms, frozen(matrix.data, np.float32))

    def matrix(self, columns: int) -> sparse.csr_array:
        parts = self.weights, self.terms.view(np.int32), self.offsets.view(np.int32)
        return sparse.csr_array(parts, shape=(len(self.offsets) - 1, columns))


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts loading `array[index]`, so that many cache misses overlap."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
        address = builder.bitcast(builder.gep(data, [offset]), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.void(array, index), generate


prefetch: Any = intrinsic(_prefetch)
