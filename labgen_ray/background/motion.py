"""Step 1 of LaBGen-P: motion scores by frame difference (equation 1)."""

from collections.abc import Iterable, Iterator

import cv2

from labgen_ray.arrays import Image, Plane

MAX_DIFFERENCE = 255


def frame_differences(frames: Iterable[Image]) -> Iterator[tuple[Image, Plane]]:
    """Every frame but the first, with its absolute 8-bit grey difference to the frame before it."""
    previous = None
    for frame in frames:
        grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        if previous is not None:
            yield frame, cv2.absdiff(grey, previous)
        previous = grey
