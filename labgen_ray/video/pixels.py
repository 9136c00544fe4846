"""Pixels as a decoder or a caller gives them, brought to the forms of `Image`."""

import cv2
import numpy as np

from labgen_ray.core.arrays import DEEP_TYPES, Array, Image
from labgen_ray.errors import VideoError

ORIENTATION = 274
"""Its tag, in TIFF and EXIF."""


def as_image(pixels: Array, name: str) -> Image:
    """From (H, W) or (H, W, channels). Alpha is dropped. It copies only if it must."""
    kind = np.float32 if pixels.dtype.type is np.float16 else pixels.dtype.type
    if kind not in (np.uint8, *DEEP_TYPES):
        raise VideoError(f"{name} holds {pixels.dtype} values: use uint8, uint16, int16 or floating point")
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] >= 3:
        return np.ascontiguousarray(pixels[..., :3], kind)
    plane = np.ascontiguousarray(pixels[..., 0], kind)
    return cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB) if kind is np.uint8 else plane


def upright(pixels: Array, orientation: int) -> Array:
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
