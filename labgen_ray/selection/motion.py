"""Step 1 of LaBGen-P: motion scores by frame difference (equation 1)."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.frames import runs_of
from labgen_ray.core.tone import Viewer

MAX_DIFFERENCE = 255


@dataclass(frozen=True)
class Motion:
    """A video's motion scores, from any detector."""

    read: Callable[[], Iterable[tuple[Image, Plane]]]
    """The frames that have scores, each with them."""
    max_score: int


def difference_motion(frames: Iterable[Image], view: Viewer = np.asarray) -> Motion:
    return Motion(lambda: frame_differences(frames, view), MAX_DIFFERENCE)


def frame_differences(frames: Iterable[Image], view: Viewer = np.asarray) -> Iterator[tuple[Image, Plane]]:
    """Every frame that comes straight after another, with its absolute 8-bit grey difference to it."""
    for run in runs_of(frames):
        previous = None
        for frame in run:
            grey = cv2.cvtColor(view(frame), cv2.COLOR_RGB2GRAY)
            if previous is not None:
                yield frame, cv2.absdiff(grey, previous)
            previous = grey
