"""The few pictures that the network sees, and a first guess at the background that needs no network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane, shape_of
from labgen_ray.core.frames import VERY_SHORT, ArrayFrames
from labgen_ray.core.pictures import colour_distance, grey, local_mean, mismatch, stretch
from labgen_ray.methods.auto.survey import Survey
from labgen_ray.selection.labgen_p import select_background
from labgen_ray.selection.motion import MAX_DIFFERENCE, Motion, frame_differences
from labgen_ray.selection.temporal_median import temporal_median
from labgen_ray.selection.tiles import TilePool

KEY_FRAMES = 24
MOTION_WINDOW = 1 / 6
MOMENTS_PER_SAMPLE = 16
UNUSUAL_DISTANCE = 25
"""Grey levels from the median, from which a pixel counts as a quarter level of motion."""
FLOW_SIZE, FAST_FLOW = (320, 240), 2
SMEAR_COST, WITNESSES = 20, 3


@dataclass(frozen=True)
class Candidate:
    picture: Image
    handicap: Plane
    motion: Plane
    """From 0 to 1, against its closest neighbour, over a wide window."""


def pick_key_moments(moments: Sequence[range], count: int = KEY_FRAMES) -> list[int]:
    """Evenly spaced, with a moment as wide as the square root of its length."""
    if len(moments) <= count:
        return list(range(len(moments)))
    ends = np.cumsum([len(moment) ** 0.5 for moment in moments])
    return np.unique(np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1])).tolist()


def least_motion(picture: Image, others: Sequence[Image]) -> Plane:
    """Half colour difference, half optical flow, which also sees the plain inside of a moving thing."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    start, *ends = (
        cv2.resize(grey(one), FLOW_SIZE, interpolation=cv2.INTER_AREA) for one in (picture, *others)
    )
    speeds = (cv2.magnitude(*cv2.split(flow.calc(start, end, None))) for end in ends)  # type: ignore[call-overload]
    by_flow = np.min([local_mean(np.tanh(speed / FAST_FLOW), MOTION_WINDOW) for speed in speeds], axis=0)
    by_colour = np.min([mismatch(picture, other, MOTION_WINDOW) for other in others], axis=0)
    return (stretch(by_flow, shape_of(picture)) + by_colour) / 2


def find_candidates(survey: Survey, tiles: TilePool) -> tuple[list[Candidate], Image | None]:
    """The candidates, and a first guess if there are moments enough for one."""
    views = [survey.views[moment[len(moment) // 2]] for moment in survey.moments]
    pictures = [view.picture for view in views]
    few = len(pictures) <= VERY_SHORT

    candidates = []
    for index in pick_key_moments(survey.moments):
        picture = pictures[index]
        neighbours = range(len(pictures)) if few else (index - 1, index + 1)
        others = [pictures[t] for t in neighbours if t != index and 0 <= t < len(pictures)] or [picture]
        motion = least_motion(picture, others)
        candidates.append(Candidate(picture, views[index].handicap(), motion))

    if few:
        return candidates, None

    # LaBGen-P sees every moment, so it finds places that no key frame shows. That makes it a candidate too.
    guess = _stillest(pictures, tiles)
    composite = Candidate(
        guess,
        handicap=np.mean([one.handicap for one in candidates], axis=0) + SMEAR_COST * _smear(guess, pictures),
        motion=np.min([one.motion for one in candidates], axis=0),
    )
    return [*candidates, composite], guess


def _stillest(pictures: Sequence[Image], tiles: TilePool) -> Image:
    """LaBGen-P, but of two still states the usual one wins: a plain parked car has the least noise."""
    frames = ArrayFrames(pictures)
    usual = temporal_median(frames, tiles)

    def scored() -> Iterator[tuple[Image, Plane]]:
        for picture, difference in frame_differences(frames):
            is_unusual = colour_distance(picture, usual) > UNUSUAL_DISTANCE
            yield picture, difference * np.uint16(4) + is_unusual

    motion = Motion(scored, 4 * MAX_DIFFERENCE + 1)
    return select_background(frames, motion, tiles, n=3, s=max(5, len(pictures) // MOMENTS_PER_SAMPLE))


def _smear(guess: Image, pictures: Sequence[Image]) -> Plane:
    """Where real frames never look like the guess. The network would take a smear of cars for the scene."""
    closest = np.ones((WITNESSES, *shape_of(guess)), np.float32)
    for picture in pictures:
        challenger = mismatch(guess, picture)
        for held in closest:
            held[:], challenger = np.minimum(held, challenger), np.maximum(held, challenger)
    return closest[-1]
