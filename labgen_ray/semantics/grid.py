"""Between a frame's pixels and the coarser grid of cells that a network scores."""

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape
from labgen_ray.core.frames import BACKGROUND, FOREGROUND
from labgen_ray.semantics.settings import DinoSettings, SegmenterSettings

MAX_SCORE = 4095
"""Probabilities travel as 12-bit integers, so that window sums are exact."""
PATCH = 14
MAX_ASPECT = 4
"""Attention costs the square of the patches, so a panorama is squeezed to this shape."""


def to_network_input(frame: Image, settings: SegmenterSettings) -> Image:
    if not isinstance(settings, DinoSettings):
        return cv2.resize(frame, (settings.size, settings.size), interpolation=cv2.INTER_LANCZOS4)
    short = min(frame.shape[:2])
    height, width = (
        PATCH * round(min(side / short, MAX_ASPECT) * settings.size / PATCH) for side in frame.shape[:2]
    )
    interpolation = cv2.INTER_AREA if short > settings.size else cv2.INTER_CUBIC
    return cv2.resize(frame, (width, height), interpolation=interpolation)


def to_pixels(scores: Plane, shape: Shape, settings: SegmenterSettings) -> Plane:
    """Nearest neighbour, as in the paper; bilinear for DINO, whose cells are 14 pixels wide."""
    if isinstance(settings, DinoSettings):
        return cv2.resize(scores, shape[::-1], interpolation=cv2.INTER_LINEAR_EXACT)
    rows, columns = map(_nearest_cells, shape, scores.shape, strict=True)
    return scores[rows][:, columns]


def labels_per_cell(labels: Plane, grid: Shape) -> Array:
    """(2, rows, columns): the foreground pixels, and all counted pixels, that are nearest to each cell."""
    rows, columns = map(_nearest_cells, labels.shape, grid, strict=True)
    cells = rows[:, None] * grid[1] + columns
    foreground, background = (
        np.bincount(cells[labels == label], minlength=grid[0] * grid[1]) for label in (FOREGROUND, BACKGROUND)
    )
    return np.stack([foreground, foreground + background]).reshape(2, *grid)


def _nearest_cells(pixels: int, cells: int) -> Array:
    return (2 * np.arange(pixels) + 1) * cells // (2 * pixels)
