"""Frames that a shaking camera has blurred."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image
from labgen_ray.core.pictures import grey, shrink

BLUR_CELLS = 300
"""In which edges are measured."""
ORDER, BOOST = 12, 0.5
"""Of the filter that finds the finest detail, and the share of that detail which is added."""


def motion_blur(aligned: Sequence[Image]) -> Array:
    """Per frame, the logarithm of how much weaker the scene's edges are than in the sharpest frames."""
    slopes = (cv2.Laplacian(cv2.blur(grey(frame), (3, 3)), cv2.CV_32F) for frame in aligned)
    detail = np.log1p(np.stack([shrink(np.abs(slope), BLUR_CELLS).ravel() for slope in slopes]))
    usual, lasting = np.quantile(detail, [0.5, 0.1], axis=0)  # an object's edges come and go
    sharpness = np.median((detail - usual)[:, lasting >= np.quantile(lasting, 0.75)], axis=1)
    return np.maximum(0, np.quantile(sharpness, 0.95) - sharpness)


def undo_resampling(picture: Image) -> Image:
    """Lanczos's filter weakens the finest detail, by up to a half. An average has little noise to raise."""
    finest = np.array([math.comb(ORDER, k) * (-1) ** (k + ORDER // 2) for k in range(ORDER + 1)]) / 2**ORDER
    kernel = BOOST * finest + (np.arange(ORDER + 1) == ORDER // 2)
    return cv2.sepFilter2D(picture, -1, kernel, kernel)
