"""The few pictures that the network sees, and a first guess at the background that needs no network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.frames import VERY_SHORT, ArrayFrames
from labgen_ray.core.pictures import colour_distance, mismatch, saturated
from labgen_ray.scene.survey import Survey
from labgen_ray.selection.labgen_p import select_background
from labgen_ray.selection.median import median_of_pictures
from labgen_ray.selection.motion import MAX_DIFFERENCE, Motion, frame_differences
from labgen_ray.selection.tiles import TilePool

KEY_FRAMES, EVEN_SHARE = 24, 1.5
MOTION_WINDOW = 1 / 6
MOMENTS_PER_SAMPLE = 16
UNUSUAL_DISTANCE = 25
"""Grey levels from the median, from which a pixel counts as a quarter level of motion."""
FINE_WINDOW, ALONE = 1 / 60, (0.3, 0.6)
_MARGIN = np.ones((5, 5), np.uint8)
SMEAR_COST, CONFIRMATIONS = 20, 3


@dataclass(frozen=True)
class Candidate:
    picture: Image
    penalty: Plane
    weight: Plane
    motion: Plane
    """From 0 to 1, against its closest neighbour, over a wide window."""
    alone: Plane
    """From 0 to 1, where no neighbour and no other candidate looks like it."""


def find_candidates(survey: Survey, tiles: TilePool) -> tuple[list[Candidate], Image | None]:
    """The candidates, and a first guess if there are moments enough for one."""
    frames = [survey.frames[run[len(run) // 2]] for run in survey.standstills]
    pictures = [frame.picture for frame in frames]
    few = len(pictures) <= VERY_SHORT

    keys, candidates = pick_key_moments(pictures, [len(run) for run in survey.standstills]), []
    for index in keys:
        picture = pictures[index]
        neighbours = {*keys} if few else {index - 1, index + 1} & {*range(len(pictures))}
        distances = {
            t: colour_distance(picture, pictures[t]) for t in ({*keys, *neighbours} - {index}) or {index}
        }
        motion = np.min(
            [saturated(distances[t], MOTION_WINDOW) for t in (neighbours - {index}) or {index}], axis=0
        )
        nearest = saturated(
            np.min([cv2.blur(plane, (3, 3)) for plane in distances.values()], axis=0), FINE_WINDOW
        )
        alone = np.interp(cv2.dilate(nearest, _MARGIN), ALONE, (0, 1)).astype(np.float32)
        candidates.append(Candidate(picture, frames[index].penalty(), frames[index].weight(), motion, alone))
    if few:
        return candidates, None

    # LaBGen-P sees every moment, so it finds places that no key frame shows. That makes it a candidate too.
    guess = _stillest(pictures, tiles)
    smear = SMEAR_COST * _smear(guess, pictures)
    composite = Candidate(
        guess,
        penalty=np.mean([one.penalty for one in candidates], axis=0) + smear,
        weight=np.mean([one.weight for one in candidates], axis=0) * np.exp(-smear),
        motion=np.min([one.motion for one in candidates], axis=0),
        alone=np.zeros(shape_of(guess), np.float32),
    )
    return [*candidates, composite], guess


def pick_key_moments(pictures: Sequence[Image], lengths: Sequence[int]) -> list[int]:
    """The first, the last, and more where more changes, so that a noisy standstill wastes few."""
    if len(pictures) <= KEY_FRAMES:
        return list(range(len(pictures)))
    changes = [np.count_nonzero(colour_distance(a, b) > UNUSUAL_DISTANCE) + 1 for a, b in pairwise(pictures)]
    widths = np.sqrt(np.add([*changes, changes[-1]], [changes[0], *changes]) * lengths)
    ends = np.cumsum(widths + EVEN_SHARE * widths.mean())
    inner = np.searchsorted(ends, np.linspace(0, ends[-1], KEY_FRAMES)[1:-1])
    return np.unique([0, *inner, len(pictures) - 1]).tolist()


def _stillest(pictures: Sequence[Image], tiles: TilePool) -> Image:
    """LaBGen-P, but of two still states the usual one wins: a plain parked car has the least noise."""
    frames = ArrayFrames(pictures)
    usual = median_of_pictures(pictures)

    def scored() -> Iterator[tuple[Image, Plane]]:
        for picture, difference in frame_differences(frames):
            is_unusual = colour_distance(picture, usual) > UNUSUAL_DISTANCE
            yield picture, difference * np.uint16(4) + is_unusual

    motion = Motion(scored, 4 * MAX_DIFFERENCE + 1)
    return select_background(frames, motion, tiles, n=3, s=max(5, len(pictures) // MOMENTS_PER_SAMPLE))


def _smear(guess: Image, pictures: Sequence[Image]) -> Plane:
    """Where real frames never look like the guess. The network would take a smear of cars for the scene."""
    closest = np.ones((CONFIRMATIONS, *shape_of(guess)), np.float32)
    for picture in pictures:
        challenger = mismatch(guess, picture)
        for held in closest:
            held[:], challenger = np.minimum(held, challenger), np.maximum(held, challenger)
    return closest[-1]
