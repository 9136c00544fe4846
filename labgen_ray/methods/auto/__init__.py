"""The default method. `pipeline.py` calls its steps, which have a file each."""

from typing import TYPE_CHECKING

from labgen_ray.methods.base import Background, Method, Workbench

if TYPE_CHECKING:
    from labgen_ray.core.arrays import Shape
    from labgen_ray.core.frames import Subject

SURVEY_BYTES = 650e6
"""For its small pictures, and the judge's verdicts."""


class Auto(Method):
    """Needs no labels or tuning, and copes with crowds, standstills, changes of lighting and a shaky hand."""

    name: str = "auto"
    gives_confidence = True

    def early_bytes(self, shape: Shape) -> float:
        return SURVEY_BYTES

    def generate(self, subject: Subject, bench: Workbench) -> Background:
        from labgen_ray.methods.auto.pipeline import auto

        return auto(subject.frames, bench.tiles, progress=bench.progress)
