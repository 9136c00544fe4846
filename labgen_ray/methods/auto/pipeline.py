"""`auto`, from its steps."""

import math
from collections.abc import Iterator

import numpy as np

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.frames import FrameSource
from labgen_ray.core.pictures import stretch
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.methods.auto.blend import blend
from labgen_ray.methods.auto.candidates import find_candidates
from labgen_ray.methods.auto.draft import Draft, make_draft
from labgen_ray.methods.auto.sharpness import undo_resampling
from labgen_ray.methods.auto.small_things import find_spots
from labgen_ray.methods.auto.steps import ALL_STEPS, Steps
from labgen_ray.methods.auto.survey import Survey, survey_video
from labgen_ray.methods.base import Background
from labgen_ray.selection.tiles import TilePool

STANDSTILL_DISCOUNT = 0.75
"""Each of a moment's n frames weighs 1 / n to this power."""
GOLDEN_STEP, TIE_BREAK = 0.618, 0.25


def auto(
    frames: FrameSource, tiles: TilePool, *, steps: Steps = ALL_STEPS, progress: Progress = SILENT
) -> Background:
    """The background, with an 8-bit map that is dark where it may not be the scene.

    A sample of the video is brought to one view and one lighting. A small network says which of a few key
    frames show objects where, and a montage of the clean parts is the draft. The samples that agree with
    that draft are then averaged at full size.
    """
    survey = survey_video(frames, steps, progress.part(0, 0.35))
    draft = make_draft(*find_candidates(survey, tiles), tiles, steps)
    progress.report(0.65)
    picture = stretch(draft.picture, survey.shape)
    if steps.refinement:
        picture = _refine(survey, draft, tiles, steps, progress.part(0.65, 1))
    notes = (*survey.notes(), *draft.confidence.notes())
    return Background(picture, draft.confidence.picture(survey.shape), notes=notes)


def _refine(survey: Survey, draft: Draft, tiles: TilePool, steps: Steps, progress: Progress) -> Image:
    discounts = np.array(
        [STANDSTILL_DISCOUNT * math.log(len(moment)) for moment in survey.moments for _ in moment]
    )
    # Equal costs would go to the newest frames, and so to whatever rests in those.
    discounts += np.arange(len(discounts)) * GOLDEN_STEP % 1 * TIE_BREAK
    spots = find_spots(survey, draft.picture) if steps.small_things else []

    # By place only: weighing a whole frame by its error loses more on some scenes than it gains elsewhere.
    def costed_frames() -> Iterator[tuple[Image, Plane]]:
        for place, frame in survey.full_size():
            for spot in spots:
                spot.watch(place, frame)
            view = survey.views[place]
            yield frame, view.handicap() + draft.cost_of(view.picture) + float(discounts[place])

    picture = blend(costed_frames, survey.shape, len(survey.views), tiles, progress)
    for spot in spots:
        spot.settle(picture)
    is_resampled = 2 * sum(view.pose is not None for view in survey.views) > len(survey.views)
    return undo_resampling(picture) if is_resampled else picture
