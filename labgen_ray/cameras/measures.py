"""What one picture, or a period's frames, say by themselves."""

from collections.abc import Sequence

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.pictures import between_captions, grey, shrink
from labgen_ray.scene.difference import colour_distance

DETAIL_PIXELS, LIGHT_GRID = 80 * 60, (8, 6)
"""The size for detail and colour, and the columns and rows of a stored lighting."""
DARK = 10
"""Levels that are added before a logarithm, so that noise in the dark counts for little."""
LEAST_COLOUR = 2.5
"""Per cent, by which the tints of a picture in colour vary."""
SAME_PIXELS, CODING_ERROR = 0.5, 8
"""The share of a frozen picture that repeats exactly, and the levels by which the rest may differ."""


def detail(picture: Image) -> float:
    """Near 0 behind a covered lens, in the dark or in thick fog, whatever the camera writes on it."""
    small: Plane = cv2.blur(grey(shrink(picture, DETAIL_PIXELS)), (3, 3))
    return float(np.abs(cv2.Laplacian(small, cv2.CV_32F))[between_captions(small.shape) > 0].mean())


def is_colour(picture: Image) -> bool:
    """In night mode all has one tint, or none."""
    small = np.log(shrink(picture, DETAIL_PIXELS).reshape(-1, 3) + np.float32(DARK))
    tints = small - small.mean(axis=1, keepdims=True)
    return bool(100 * np.quantile(np.abs(tints - np.median(tints, axis=0)).max(axis=1), 0.9) > LEAST_COLOUR)


def light_of(picture: Image) -> Array:
    return np.log(cv2.resize(grey(picture), LIGHT_GRID, interpolation=cv2.INTER_AREA) + float(DARK)).ravel()


def blur_of(picture: Image, *, narrow: float = 0.8, wide: float = 3.0, edge_share: float = 0.03) -> float:
    """Of its strongest edges, as a Gaussian's sigma in pixels. A wider one loses less by smoothing.

    narrow: the sigma of one smoothing, in pixels.
    wide: that of the other.
    edge_share: of the pixels, that are measured.
    """
    levels = grey(picture).astype(np.float32)
    fine, coarse = (
        cv2.magnitude(*(cv2.Sobel(smooth, -1, x, 1 - x) for x in (0, 1)))
        for smooth in (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (narrow, wide))
    )
    coarse *= between_captions(shape_of(picture))
    edges = coarse > np.quantile(coarse[::2, ::2], 1 - edge_share)
    if not edges.any():
        return 0
    squared = max(1.05, float(np.median(cv2.dilate(fine, np.ones((3, 3)))[edges] / coarse[edges]))) ** 2
    return float(np.sqrt(max(0, (wide**2 - squared * narrow**2) / (squared - 1))))


def are_frozen(frames: Sequence[Image]) -> bool:
    """Frames from different files, that differ only as an encoder makes them. A recorder's clock may run."""
    inside = between_captions(shape_of(frames[0])) > 0
    distances = [colour_distance(frames[0], one) for one in frames[1:]]
    return bool(distances) and all(
        np.mean(one[inside] == 0) >= SAME_PIXELS and cv2.blur(one, (9, 9))[inside].max() <= CODING_ERROR
        for one in distances
    )
