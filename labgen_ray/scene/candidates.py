"""The few frames that the judge sees."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.frames import VERY_SHORT, evenly_spaced
from labgen_ray.scene.difference import colour_distance, saturated
from labgen_ray.scene.survey import AlignedFrame


@dataclass(frozen=True)
class Candidate:
    picture: Image
    penalty: Plane
    weight: Plane
    motion: Plane
    """From 0 to 1, against its closest neighbour, over a wide window."""
    alone: Plane
    """From 0 to 1, where no neighbour and no other candidate looks like it."""
    crowding: Plane | float = 0
    """The cost of its figures, and of hiding those that stay."""


def find_candidates(frames: Sequence[AlignedFrame], count: int = 24) -> list[Candidate]:
    """Among photographs, each is the neighbour of all others."""
    pictures, keys, candidates = [frame.picture for frame in frames], evenly_spaced(len(frames), count), []
    few = len(frames) <= VERY_SHORT
    for t in keys:
        neighbours = ({*keys} if few else {t - 1, t + 1} & {*range(len(frames))}) - {t} or {t}
        distances = {k: colour_distance(pictures[t], pictures[k]) for k in ({*keys} - {t}) | neighbours}
        motion = np.min([saturated(distances[k], 1 / 6) for k in neighbours], axis=0)
        nearest = saturated(np.min([cv2.blur(plane, (3, 3)) for plane in distances.values()], axis=0), 1 / 60)
        alone = np.interp(cv2.dilate(nearest, np.ones((5, 5), np.uint8)), (0.3, 0.6), (0, 1)).astype(
            np.float32
        )
        candidates.append(Candidate(pictures[t], frames[t].penalty(), frames[t].weight(), motion, alone))
    return candidates
