"""Background subtraction against a finished background."""

import cv2

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.pictures import colour_distance

SPECK = 5


def foreground_mask(frame: Image, background: Image, threshold: int) -> Plane:
    """255 where most pixels nearby differ by more than `threshold` in some channel, else 0."""
    _, mask = cv2.threshold(colour_distance(frame, background), threshold, 255, cv2.THRESH_BINARY)
    return cv2.medianBlur(mask, SPECK)
