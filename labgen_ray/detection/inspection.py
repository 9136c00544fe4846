"""The last check of an erased video: the recogniser looks at a sample of its finished frames.

From each span of frames it gets the one that is least like the scene, so that a short slip is seen too.
"""

from dataclasses import dataclass
from itertools import chain, repeat

import cv2
import numpy as np

from labgen_ray.core.arrays import Box, Image, Plane, shape_of
from labgen_ray.core.pictures import resized_plane
from labgen_ray.detection.frame import Detection, RegionOfInterest
from labgen_ray.errors import VideoError
from labgen_ray.scene.fixes.clearing import people_among
from labgen_ray.scene.model import listed
from labgen_ray.scene.reference import MatchedFrame
from labgen_ray.semantics.recogniser import CLOSE_UP_PIXELS, LOOK_PIXELS, Recogniser

LEAST_SPANS, LONGEST_SPAN = 6, 1000
"""The spans of a short video, and the frames in those of a long one."""
SURE = 0.9
"""The score that counts. Far less is enough to be filled in, so that a doubtful shape ends no run."""
CLOSE_UP = 0.45
"""Of the short side: the cutting around what differs most from the scene."""


@dataclass(frozen=True)
class _Suspect:
    residue: int
    """The pixels that were not erased, though they differ from the scene."""
    place: Plane | None
    time: float
    frame: Image
    filled: Plane | None


class Inspection:
    def __init__(self, recogniser: Recogniser, length: int, region: RegionOfInterest | None) -> None:
        self._recogniser, self._region = recogniser, region
        self._span, self._frames = max(1, min(LONGEST_SPAN, -(-length // LEAST_SPANS))), 0
        self._suspects: list[_Suspect] = []

    def offer(self, detection: Detection, frame: Image, covered: Plane, filled: Plane | None) -> None:
        """The next finished frame, with what was `covered` by the scene, and what of that was `filled` in."""
        place = None
        if isinstance(detection.scene, MatchedFrame):
            excess = detection.scene.excess
            place = cv2.erode(
                cv2.subtract(excess, resized_plane(covered, shape_of(excess))), np.ones((2, 2), np.uint8)
            )
        residue = 0 if place is None else cv2.countNonZero(place)
        suspect = _Suspect(residue, place, detection.shot.played or 0, frame, filled)
        if self._frames % self._span == 0:
            if len(self._suspects) == LEAST_SPANS:
                self.finish()
            self._suspects.append(suspect)
        elif residue > self._suspects[-1].residue:
            self._suspects[-1] = suspect
        self._frames += 1

    def finish(self) -> None:
        """Raises `VideoError` if someone is left. It sees the worst frame whole, and close-ups of all."""
        suspects, self._suspects = self._suspects, []
        if not suspects:
            return
        worst = max(suspects, key=lambda one: one.residue)
        looks = [(worst, (0, 0, *worst.frame.shape[1::-1]))]
        looks += [
            (one, _around(one.place, one.frame)) for one in suspects if one.residue and one.place is not None
        ]
        cuttings = (one.frame[y : y + h, x : x + w] for one, (x, y, w, h) in looks)
        sizes = chain([LOOK_PIXELS], repeat(CLOSE_UP_PIXELS))
        for (one, box), found in zip(looks, self._recogniser.look(cuttings, sizes), strict=True):
            ignored = np.zeros(shape_of(one.frame), bool) if one.filled is None else one.filled > 0
            ignored |= self._region is not None and self._region.inside == 0
            if people := people_among((each.moved(*box[:2]) for each in found), ignored, SURE):
                raise VideoError(
                    f"someone is left in the erased video at {one.time:.1f} s, at {listed(people)}, so "
                    "nothing is written. Remove that box from the scene, or give a background"
                )


def _around(place: Plane, frame: Image) -> Box:
    shape, side = np.array(shape_of(frame)), max(1, round(CLOSE_UP * min(shape_of(frame))))
    density = cv2.GaussianBlur((place > 0).astype(np.float32), (0, 0), max(place.shape) / 60)
    centre = shape * np.unravel_index(density.argmax(), place.shape) / place.shape
    top, left = (centre - side / 2).clip(0, shape - side).astype(int).tolist()
    return left, top, side, side
