"""`auto`, from its steps."""

from dataclasses import replace

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.frames import FrameSource
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.scene.draft import make_draft
from labgen_ray.scene.model import Scene
from labgen_ray.scene.refinement import refine
from labgen_ray.scene.steps import ALL_STEPS, Steps
from labgen_ray.scene.survey import survey_video
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.recogniser import Recogniser


def auto(
    frames: FrameSource,
    tiles: TilePool,
    *,
    for_motion: bool = False,
    recogniser: Recogniser | None = None,
    steps: Steps = ALL_STEPS,
    progress: Progress = SILENT,
) -> Scene:
    """A sample of the video is brought to one view and one lighting. A small network says which of a few key
    frames show objects where, and a montage of the clean parts is the draft. The samples that agree with
    that draft are then averaged at full size.
    """
    survey = survey_video(
        frames,
        tiles.cores,
        tiles.memory(),
        for_motion=for_motion,
        steps=steps,
        progress=progress.part(0, 0.55),
    )
    draft = make_draft(survey, tiles, steps, recogniser)
    progress.report(0.8)
    picture = refine(survey, draft, tiles, steps, progress.part(0.8, 1))
    survey.sample.held.clear()

    def emptiest() -> tuple[Image, Plane]:
        assert draft.emptiest
        return refine(
            survey, replace(draft, picture=draft.emptiest[0]), tiles, steps, SILENT
        ), draft.emptiest[1]

    return Scene(
        picture,
        draft.confidence,
        tuple(survey.notes()),
        survey=survey,
        fitted=picture,
        emptiest=emptiest if draft.emptiest else None,
    ).with_leftovers(draft.leftovers, draft.people)
