"""Names for the arrays that cross module boundaries."""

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


def read_only(array: Array) -> Array:
    """A contiguous read-only view: Ray delivers such arrays, and numba compiles each kind separately."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
