"""Names for the arrays that cross module boundaries, and the forms that kernels want them in."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Image = NDArray[Any]
"""(H, W, 3) uint8 in RGB order; a batch has a leading frame axis.

As read, and as a result, it may be *deep*: of one of `DEEP_TYPES`, in its own units, and (H, W) if grey.
"""

DEEP_TYPES = (np.uint16, np.int16, np.float32, np.float64)

type Plane = NDArray[Any]
"""(H, W), one value per pixel: grey levels, motion scores, labels. A batch has a leading frame axis."""

type Array = NDArray[Any]

type Shape = tuple[int, int]
"""Height and width."""

type Window = tuple[slice, slice]
"""Rows and columns, each with a start and a stop."""

type Box = tuple[int, int, int, int]
"""Left, top, width and height."""

CACHE_LINE = 64


class Pixel(NamedTuple):
    """What an image holds at each place."""

    dtype: np.dtype[Any]
    channels: tuple[int, ...]
    """The shape after height and width."""

    @classmethod
    def of(cls, image: Array) -> Pixel:
        return cls(image.dtype, image.shape[2:])

    @property
    def size(self) -> int:
        """In bytes."""
        return self.dtype.itemsize * math.prod(self.channels)

    def __str__(self) -> str:
        return f"{self.dtype} {'colour' if self.channels else 'grey'}"


EIGHT_BITS = Pixel(np.dtype(np.uint8), (3,))


def is_deep(image: Array) -> bool:
    return image.dtype != np.uint8


def as_type(values: Array, dtype: np.dtype[Any]) -> Array:
    """Rounded and clipped, if that type holds whole numbers."""
    if dtype.kind != "f":
        values = np.round(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype)


def negative(image: Array) -> Array:
    """Done twice, it gives the same values again."""
    return -image if image.dtype.kind == "f" else ~image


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
