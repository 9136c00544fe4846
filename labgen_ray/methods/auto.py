"""The default method."""

from typing import TYPE_CHECKING

from labgen_ray.methods.base import Method, Workbench
from labgen_ray.scene import SURVEY_BYTES
from labgen_ray.scene.model import Scene

if TYPE_CHECKING:
    from labgen_ray.core.arrays import Shape
    from labgen_ray.core.frames import Subject


class Auto(Method):
    """Needs no labels or tuning, and copes with crowds, standstills, changes of lighting and a shaky hand."""

    name: str = "auto"
    gives_confidence = True

    def early_bytes(self, shape: Shape) -> float:
        return SURVEY_BYTES

    def generate(self, subject: Subject, bench: Workbench) -> Scene:
        from labgen_ray.scene.pipeline import auto

        return auto(subject.frames, bench.tiles, for_motion=bench.for_motion, progress=bench.progress)
