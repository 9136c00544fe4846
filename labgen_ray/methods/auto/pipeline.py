"""`auto`, from its steps."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.frames import VERY_SHORT, FrameSource
from labgen_ray.core.pictures import stretch
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.methods.auto.blend import blend
from labgen_ray.methods.auto.candidates import find_candidates
from labgen_ray.methods.auto.confidence import confidence_map
from labgen_ray.methods.auto.draft import Draft, make_draft
from labgen_ray.methods.auto.self_taught import foreground_probability, teach_priors
from labgen_ray.methods.auto.steps import ALL_STEPS, Steps
from labgen_ray.methods.auto.survey import Survey, survey_video
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.priors import Priors
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import DinoSettings

STANDSTILL_DISCOUNT = 0.75
"""Each of a moment's n frames weighs 1 / n to this power."""


def auto(
    frames: FrameSource,
    segmenter: Segmenter,
    tiles: TilePool,
    *,
    universal: Priors | None = None,
    steps: Steps = ALL_STEPS,
    progress: Progress = SILENT,
) -> tuple[Image, Plane]:
    """The background, and an 8-bit map that is dark where the scene was rarely or never seen uncovered.

    A sample of the video is steadied and brought to one lighting. A network, with priors that the video
    teaches it and `universal` ones if given, picks the scene's state at each place from a few key frames.
    The samples that agree with that draft are then averaged at full size. At most 240 frames are read,
    twice, and the network sees 25.
    """
    survey = survey_video(frames, steps, progress.part(0, 0.3))
    candidates, guess = find_candidates(survey, tiles)
    pictures = [candidate.picture for candidate in candidates]
    photographs = len(survey.views) <= VERY_SHORT
    if photographs and isinstance(segmenter.settings, DinoSettings):
        # With so few pictures there is time for a closer look, and little else to go on.
        closer = segmenter.settings.model_copy(update={"size": max(448, segmenter.settings.size)})
        segmenter = replace(segmenter, settings=closer)

    taught = None
    if steps.self_taught_priors:
        taught = teach_priors(pictures, guess, segmenter, progress.part(0.3, 0.75))
    foreground = foreground_probability(
        pictures, segmenter, taught, universal if steps.universal_priors else None
    )
    draft = make_draft(
        candidates, foreground, tiles, left_objects=steps.left_objects, photographs=photographs
    )

    confidence = stretch(np.round(255 * confidence_map(survey.views, draft)).astype(np.uint8), survey.shape)
    if not steps.refinement:
        return stretch(draft.picture, survey.shape), confidence
    return _refine(survey, draft, tiles, progress.part(0.8, 1)), confidence


def _refine(survey: Survey, draft: Draft, tiles: TilePool, progress: Progress) -> Image:
    discounts = [STANDSTILL_DISCOUNT * math.log(len(moment)) for moment in survey.moments for _ in moment]

    # By place only: weighing a whole frame by its error loses more on some scenes than it gains elsewhere.
    def costed_frames() -> Iterator[tuple[Image, Plane]]:
        for index, frame in survey.full_size():
            view = survey.views[index]
            yield frame, view.handicap() + draft.cost_of(view.picture) + discounts[index]

    return blend(costed_frames, survey.shape, len(survey.views), tiles, progress)
