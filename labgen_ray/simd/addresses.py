"""Kernels read a batch's frames where they lie. Stacking them first would cost as much as selecting.

Nothing here checks bounds. numba's cache does not see edits to this file: delete `__pycache__` after one.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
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
def values_at(typing: Any, address: Any, model: Any) -> Any:
    """An array like the model, at this address."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(model)(context, builder, args[1])
        array.data, array.meminfo = builder.inttoptr(args[0], array.data.type), array.meminfo.type(None)
        return array._getvalue()

    return model(types.intp, model), build


def _prefetch_lines(builder: Any, address: Any, size: Any) -> None:
    how = [ir.IntType(32)(value) for value in (0, 2, 1)]  # for reading, into the second level, as data
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(value.type for value in how)])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    lines = builder.and_(address, size.type(-CACHE_LINE)), builder.add(address, size), size.type(CACHE_LINE)
    with cgutils.for_range_slice(builder, *lines) as (line, _):
        builder.call(function, [builder.inttoptr(line, cgutils.voidptr_t), *how])


@intrinsic
def prefetch(typing: Any, address: Any, size: Any) -> Any:
    """Start to bring these bytes into the cache. Any address is safe."""
    return types.void(types.intp, types.intp), lambda context, builder, _, args: _prefetch_lines(
        builder, *args
    )


@intrinsic
def prefetch_items(typing: Any, array: Any, start: Any, count: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        size = builder.mul(args[2], args[2].type(array.dtype.bitwidth // 8))
        _prefetch_lines(builder, builder.ptrtoint(first, size.type), size)

    return types.void(array, types.intp, types.intp), build
