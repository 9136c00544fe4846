"""16-bit pixels as 8-bit ones. Cameras put 10, 12 or 14 bits in 16-bit files without saying so."""

from collections.abc import Iterable

import cv2
import numpy as np

from labgen_ray.core.arrays import Array

DEPTH_FRAMES = 32
"""One depth serves a whole video, so that a dark frame stays dark. It is found from this many frames."""


def bits_in_use(frames: Iterable[Array]) -> int:
    """The least of 8, 10, 12, 14 and 16 that holds the 16-bit frames."""
    peak, stretched = 0, True
    for frame in frames:
        if frame.dtype == np.uint16:
            peak = max(peak, int(frame.max()))
            # A dark scene that was scaled up from 8 bits still gives that away in its low byte.
            stretched = stretched and (not (frame % 257).any() or not (frame % 256).any())
    return 16 if stretched else max(8, peak.bit_length() + peak.bit_length() % 2)


def to_eight_bits(frame: Array, bits: int) -> Array:
    return cv2.convertScaleAbs(frame >> (bits - 8))
