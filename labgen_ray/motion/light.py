"""The light of one frame, against that of the scene."""

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Shape, shape_of
from labgen_ray.core.pictures import halved

GRID_CELLS = 2400
DARK = 4
"""Levels that are added, so that noise in the dark is no large ratio."""
AGREEMENT, LEEWAY, NEGLIGIBLE = 0.03, 0.09, 0.015
"""In the logarithm of a gain."""
REACH = 0.09
"""The share of a side over which the light is taken to be smooth."""
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + DARK)


def colour_grid(picture: Image) -> Array:
    """(rows, columns, 3): the logarithms of its coarse colours."""
    while picture.size > 3 * GRID_CELLS:  # halving is much faster than other ratios
        picture = halved(picture)
    return cv2.LUT(picture, _LOGARITHMS)


def log_gain(seen: Array, empty: Array) -> Array | None:
    """A smooth grid of how much brighter the frame is, or None if that is next to nothing.

    The overall gain is the one on which most cells agree, so an object may cover more than half of them.
    """
    ratios = seen - empty
    cells = ratios.reshape(-1, 3)
    levels = cells[:, 1] / AGREEMENT
    lowest = int(levels.min()) - 1
    votes = np.convolve(np.bincount((levels - lowest).astype(np.intp)), [1, 2, 1])[1:-1].astype(float)
    # Of two that are about as common, the one that changes less.
    mode = (
        lowest + 0.5 + np.argmax(votes / (1 + np.abs(np.arange(len(votes)) + lowest + 0.5).clip(max=6) / 3))
    )
    overall = np.median(cells[np.abs(levels - mode) <= 1.5], axis=0)
    rest = ratios - overall
    field = np.zeros_like(rest)
    for _ in range(2):
        misses = cv2.transform(np.square((rest - field) / np.float32(LEEWAY)), np.ones((3, 3)) / 3)
        trust = np.reciprocal(np.square(1 + np.square(misses)))
        field = _smooth(rest * trust) / (_smooth(trust) + np.float32(0.02))
    field += overall
    return field if np.abs(field).max() > NEGLIGIBLE else None


def _smooth(grid: Array) -> Array:
    return cv2.GaussianBlur(grid, (0, 0), REACH * (grid.size / 3) ** 0.5)


def relit(part: Image, gain: Array | None, whole: Shape | None = None, top: int = 0, left: int = 0) -> Image:
    """By a grid of logarithms that covers the `whole` picture, in which the part has this corner."""
    if gain is None:
        return part
    if whole in (None, shape_of(part)):
        factors = cv2.resize(np.exp(gain), part.shape[1::-1])
    else:
        y, x = np.divide(shape_of(gain), whole)
        places = np.array([[x, 0, x * (left + 0.5) - 0.5], [0, y, y * (top + 0.5) - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        factors = cv2.warpAffine(
            np.exp(gain), places, part.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
    return cv2.multiply(part, factors, dtype=cv2.CV_8U)
