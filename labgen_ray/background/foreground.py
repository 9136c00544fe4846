"""Background subtraction against a finished background."""

import cv2

from labgen_ray.arrays import Image, Plane

SPECK = 5


def foreground_mask(frame: Image, background: Image, threshold: int) -> Plane:
    """255 where most pixels nearby differ by more than `threshold` in some channel, else 0."""
    red, green, blue = cv2.split(cv2.absdiff(frame, background))
    _, mask = cv2.threshold(cv2.max(cv2.max(red, green), blue), threshold, 255, cv2.THRESH_BINARY)
    return cv2.medianBlur(mask, SPECK)
