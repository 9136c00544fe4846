"""The few pictures that the network sees, and a first guess at the background that needs no network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.frames import VERY_SHORT, ArrayFrames, evenly_spaced
from labgen_ray.core.pictures import DIFFERENT, colour_distance, mismatch, saturated
from labgen_ray.scene.survey import AlignedFrame
from labgen_ray.selection.labgen_p import select_background
from labgen_ray.selection.motion import MAX_DIFFERENCE, Motion, frame_differences
from labgen_ray.selection.tiles import TilePool

KEY_FRAMES = 24
"""That the judge sees."""
ALONE = (0.3, 0.6)
"""The mismatches with its nearest like, between which a place comes to be unconfirmed."""
SMEAR_COST, CONFIRMATIONS = 20, 3
"""Of the first guess, where fewer frames than this look like it."""


@dataclass(frozen=True)
class Candidate:
    picture: Image
    penalty: Plane
    weight: Plane
    motion: Plane
    """From 0 to 1, against its closest neighbour, over a wide window."""
    alone: Plane
    """From 0 to 1, where no neighbour and no other candidate looks like it."""


def find_candidates(
    frames: Sequence[AlignedFrame], usual: Image, tiles: TilePool
) -> tuple[list[Candidate], Image | None]:
    """The candidates, and a first guess if there are frames enough for one. `usual` is their median."""
    pictures, keys, candidates = (
        [frame.picture for frame in frames],
        evenly_spaced(len(frames), KEY_FRAMES),
        [],
    )
    few = len(frames) <= VERY_SHORT
    for t in keys:
        neighbours = ({*keys} if few else {t - 1, t + 1} & {*range(len(frames))}) - {t} or {t}
        distances = {k: colour_distance(pictures[t], pictures[k]) for k in ({*keys} - {t}) | neighbours}
        motion = np.min([saturated(distances[k], 1 / 6) for k in neighbours], axis=0)
        nearest = saturated(np.min([cv2.blur(plane, (3, 3)) for plane in distances.values()], axis=0), 1 / 60)
        alone = np.interp(cv2.dilate(nearest, np.ones((5, 5), np.uint8)), ALONE, (0, 1)).astype(np.float32)
        candidates.append(Candidate(pictures[t], frames[t].penalty(), frames[t].weight(), motion, alone))
    if few:
        return candidates, None

    # LaBGen-P sees every frame, so it finds places that no key frame shows. That makes it a candidate too.
    guess = _stillest(pictures, usual, tiles)
    smear = SMEAR_COST * _smear(guess, pictures)
    composite = Candidate(
        guess,
        penalty=np.mean([one.penalty for one in candidates], axis=0) + smear,
        weight=np.mean([one.weight for one in candidates], axis=0) * np.exp(-smear),
        motion=np.min([one.motion for one in candidates], axis=0),
        alone=np.zeros(shape_of(guess), np.float32),
    )
    return [*candidates, composite], guess


def _stillest(pictures: Sequence[Image], usual: Image, tiles: TilePool) -> Image:
    """LaBGen-P, but of two still states the usual one wins: a plain parked car has the least noise."""
    frames = ArrayFrames(pictures)

    def scored() -> Iterator[tuple[Image, Plane]]:
        for picture, difference in frame_differences(frames):
            is_unusual = colour_distance(picture, usual) > DIFFERENT
            yield picture, difference * np.uint16(4) + is_unusual

    motion = Motion(scored, 4 * MAX_DIFFERENCE + 1)
    return select_background(frames, motion, tiles, n=3, s=max(5, len(pictures) // 16))


def _smear(guess: Image, pictures: Sequence[Image]) -> Plane:
    """Where real frames never look like the guess. The network would take a smear of cars for the scene."""
    closest = np.ones((CONFIRMATIONS, *shape_of(guess)), np.float32)
    for picture in pictures:
        challenger = mismatch(guess, picture)
        for held in closest:
            held[:], challenger = np.minimum(held, challenger), np.maximum(held, challenger)
    return closest[-1]
