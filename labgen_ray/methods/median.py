"""The baseline."""

from typing import TYPE_CHECKING

from labgen_ray.methods.base import Method, Workbench
from labgen_ray.scene.model import Scene

if TYPE_CHECKING:
    from labgen_ray.core.frames import Subject


class Median(Method):
    """The median of all frames."""

    name: str = "median"

    def generate(self, subject: Subject, bench: Workbench) -> Scene:
        from labgen_ray.selection.temporal_median import temporal_median

        return Scene(temporal_median(subject.frames, bench.tiles, progress=bench.progress))
