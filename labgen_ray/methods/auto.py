"""The default method."""

from dataclasses import replace
from typing import TYPE_CHECKING

from labgen_ray.errors import ModelError
from labgen_ray.methods.base import Method, Workbench
from labgen_ray.scene import SURVEY_BYTES
from labgen_ray.scene.model import Scene

if TYPE_CHECKING:
    from labgen_ray.core.arrays import Shape
    from labgen_ray.core.frames import Subject

UNRECOGNISED = "people are not recognised, so parts of them may be left"


class Auto(Method):
    """Needs no labels or tuning, and copes with crowds, standstills, changes of lighting and a shaky hand."""

    name: str = "auto"
    gives_confidence = True
    knows_people = True

    def early_bytes(self, shape: Shape) -> float:
        return SURVEY_BYTES

    def generate(self, subject: Subject, bench: Workbench) -> Scene:
        from labgen_ray.scene.pipeline import auto

        recogniser, notes = bench.recogniser if subject.is_burst else None, list[str]()
        try:
            if recogniser:
                recogniser.load()
        except ModelError as error:
            recogniser, notes = None, [f"{UNRECOGNISED}: {error}"]
        scene = auto(
            subject.frames,
            bench.tiles,
            for_motion=bench.for_motion,
            recogniser=recogniser,
            progress=bench.progress,
        )
        return replace(scene, notes=(*notes, *scene.notes))
