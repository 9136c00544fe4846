"""Standstills: a stretch in which nothing changes counts as one moment, however long it lasts."""

from collections.abc import Sequence

import cv2

from labgen_ray.core.arrays import Image
from labgen_ray.core.pictures import colour_distance, shrink

PIXELS = 160 * 120
CHANGE = 14
"""Grey levels, over a small patch: above noise and compression, below a distant walker."""


def find_moments(frames: Sequence[Image]) -> list[range]:
    """Consecutive runs of frames in which no place differs from the run's first frame."""
    small = [cv2.blur(shrink(frame, PIXELS), (3, 3)) for frame in frames]
    starts = [0]
    for index, frame in enumerate(small):
        if colour_distance(frame, small[starts[-1]]).max() > CHANGE:
            starts.append(index)
    return [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(frames)], strict=True)]
