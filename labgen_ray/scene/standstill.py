"""Standstills: a stretch in which nothing changes counts as one frame, however long it lasts."""

from collections.abc import Sequence

import cv2

from labgen_ray.core.arrays import Image
from labgen_ray.scene.difference import DIFFERENT


def find_standstills(frames: Sequence[Image]) -> list[range]:
    """Consecutive runs of frames in which no place differs from the run's first frame."""
    starts, first = [0], cv2.blur(frames[0], (3, 3))
    for index, frame in enumerate(frames):
        if cv2.norm(smooth := cv2.blur(frame, (3, 3)), first, cv2.NORM_INF) > DIFFERENT:
            starts, first = [*starts, index], smooth
    return [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(frames)], strict=True)]
