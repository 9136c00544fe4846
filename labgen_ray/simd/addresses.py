"""Kernels read a batch's frames where they lie. Stacking them first would cost as much as selecting.

Nothing here checks bounds. numba's cache does not see edits to this file: delete `__pycache__` after one.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from labgen_ray.core.arrays import CACHE_LINE, Array


@contextmanager
def addresses_of(arrays: Sequence[Array], shape: tuple[int, ...], dtype: Any) -> Iterator[Array]:
    """Where each array's contiguous values start. They are valid within the block."""
    for array in arrays:
        if (array.shape, array.dtype) != (shape, dtype):
            raise ValueError(f"{array.dtype} {array.shape} where {np.dtype(dtype)} {shape} was expected")
    contiguous = [np.ascontiguousarray(array) for array in arrays]
    yield np.array([array.ctypes.data for array in contiguous], np.intp)


@intrinsic
def _pointer(typing: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], cgutils.voidptr_t)

    return types.voidptr(types.intp), build


@intrinsic
def _prefetch(typing: Any, pointer: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for_reading, into_second_level, as_data = map(ir.IntType(32), (0, 2, 1))
        arguments = [args[0], for_reading, into_second_level, as_data]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)

    return types.void(types.voidptr), build


@njit(inline="always")
def values_at(address: int, length: int, dtype: Any) -> Array:
    return carray(_pointer(address), length, dtype)


@njit(inline="always")
def prefetch(address: int, size: int) -> None:
    """Start to bring these bytes into the cache. Any address is safe."""
    for line in range(address & -CACHE_LINE, address + size, CACHE_LINE):
        _prefetch(_pointer(line))
