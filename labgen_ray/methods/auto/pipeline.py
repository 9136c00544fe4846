"""`auto`, from its steps."""

from labgen_ray.core.frames import FrameSource
from labgen_ray.core.pictures import stretch
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.methods.auto.candidates import find_candidates
from labgen_ray.methods.auto.draft import make_draft
from labgen_ray.methods.auto.refinement import refine
from labgen_ray.methods.auto.steps import ALL_STEPS, Steps
from labgen_ray.methods.auto.survey import survey_video
from labgen_ray.methods.base import Background
from labgen_ray.selection.tiles import TilePool


def auto(
    frames: FrameSource, tiles: TilePool, *, steps: Steps = ALL_STEPS, progress: Progress = SILENT
) -> Background:
    """The background, with an 8-bit map that is dark where it may not be the scene.

    A sample of the video is brought to one view and one lighting. A small network says which of a few key
    frames show objects where, and a montage of the clean parts is the draft. The samples that agree with
    that draft are then averaged at full size.
    """
    survey = survey_video(frames, tiles, steps, progress.part(0, 0.55))
    draft = make_draft(*find_candidates(survey, tiles), tiles, steps)
    progress.report(0.8)
    picture = stretch(draft.picture, survey.shape)
    if steps.refinement:
        picture = refine(survey, draft, tiles, steps, progress.part(0.8, 1))
    survey.sample.held.clear()
    notes = (*survey.notes(), *draft.confidence.notes())
    return Background(picture, draft.confidence.picture(survey.shape), notes=notes, survey=survey)
