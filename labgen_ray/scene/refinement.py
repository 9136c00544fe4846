"""From the draft to the full size: the samples that agree with it are averaged."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import stretch
from labgen_ray.core.progress import Progress
from labgen_ray.scene.averaging import STEPS_PER_UNIT
from labgen_ray.scene.blend import as_scores, blend_pictures, blend_stream
from labgen_ray.scene.draft import Draft
from labgen_ray.scene.sharpness import undo_resampling
from labgen_ray.scene.small_things import find_spots
from labgen_ray.scene.steps import Steps
from labgen_ray.scene.survey import AlignedFrame, Survey
from labgen_ray.selection.tiles import TilePool

STANDSTILL_DISCOUNT = 0.75
"""Each of a run's n frames weighs 1 / n to this power."""
GOLDEN_STEP, TIE_BREAK = 0.618, 0.25
"""Small costs that are spread evenly over the frames, and their limit."""


def refine(survey: Survey, draft: Draft, tiles: TilePool, steps: Steps, progress: Progress) -> Image:
    if not steps.refinement:
        return stretch(draft.picture, survey.shape)
    source = survey.sample.source
    tone = source.tone

    # By place only: weighing a whole frame by its error loses more on some scenes than it gains elsewhere.
    def scores_of(one: AlignedFrame) -> Plane:
        return as_scores(one.penalty() + draft.cost_of(one.picture))

    planes = list(in_parallel(scores_of, survey.frames, tiles.cores))
    places = [place for place, one in enumerate(survey.frames) if one.index in survey.sample.usual]
    if not _suffice(places, planes):
        places = list(range(len(planes)))
    discounts, aligned = as_scores(_discounts(survey)), [survey.frames[place] for place in places]
    scores = np.empty((len(places), *shape_of(planes[0])), np.uint16)
    for plane, place in zip(scores, places, strict=True):
        cv2.add(planes[place], np.full_like(plane, discounts[place]), plane)
    del planes
    spots = find_spots(aligned, survey.shape, draft.picture) if steps.small_things else []

    def correct(one: AlignedFrame, frame: Image) -> Image:
        if not is_held:
            return one.correct(frame, tone.black)
        frame[:] = one.correct(frame, tone.black)  # or all would be held twice
        return frame

    def corrected() -> Iterator[Image]:
        frames = zip(aligned, survey.sample.full_size({one.index for one in aligned}), strict=True)
        threads = tiles.cores if is_held else 1  # each holds a few frames
        for place, frame in enumerate(in_parallel(lambda pair: correct(*pair), frames, threads)):
            for spot in spots:
                spot.watch(place, frame)
            yield frame

    if is_held := survey.sample.holds({one.index for one in aligned}):
        picture = blend_pictures(
            list(progress.part(0, 0.5).track(corrected(), len(aligned))), scores, tiles.cores, tone
        )
    else:
        picture = blend_stream(corrected, scores, survey.shape, source.pixel(), tone, tiles, progress)
    for spot in spots:
        spot.settle(picture, tone.view)
    progress.report(1)
    is_resampled = 2 * sum(one.pose is not None for one in survey.frames) > len(survey.frames)
    return undo_resampling(picture) if is_resampled else picture


def _suffice(
    places: list[int],
    scores: list[Plane],
    *,
    as_good: int = 2 * STEPS_PER_UNIT,
    confirmations: int = 2,
    bare_share: float = 0.0005,
) -> bool:
    """Whether these frames show nearly every place about as well as all do.

    as_good: the cost above the best frame's within which another is as good.
    confirmations: such frames that a place needs.
    bare_share: of the picture, that may lack them.
    """
    if len(places) == len(scores):
        return True
    if len(places) < len(scores) / 10:
        return False
    coarse = np.stack([plane[::2, ::2] for plane in scores])
    is_good = coarse - coarse.min(axis=0) <= as_good
    return bool(
        np.mean(is_good[places].sum(axis=0) < is_good.sum(axis=0).clip(max=confirmations)) < bare_share
    )


def _discounts(survey: Survey) -> Array:
    discounts = np.array(
        [STANDSTILL_DISCOUNT * math.log(len(run)) for run in survey.standstills for _ in run]
    )
    # Equal costs would go to the newest frames, and so to whatever rests in those.
    return discounts + np.arange(len(discounts)) * GOLDEN_STEP % 1 * TIE_BREAK
