"""Names for the arrays that cross module boundaries, and the forms that kernels want them in."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Image: TypeAlias = NDArray[Any]
"""(H, W, 3) uint8 in RGB order; a batch has a leading frame axis."""

Plane: TypeAlias = NDArray[Any]
"""(H, W), one value per pixel: grey levels, motion scores, labels. A batch has a leading frame axis."""

Array: TypeAlias = NDArray[Any]

Shape: TypeAlias = tuple[int, int]
"""Height and width."""

CACHE_LINE = 64


def shape_of(image: Array) -> Shape:
    return image.shape[0], image.shape[1]


def to_keep(frame: Array) -> Array:
    """A decoder's own buffers, if some are kept, leave gaps in the heap that its next ones do not fit."""
    return np.require(frame, requirements="O")


def aligned_zeros(shape: tuple[int, ...], dtype: type[np.generic]) -> Array:
    """NumPy aligns to 16 bytes, which would split every vector over two cache lines."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)
