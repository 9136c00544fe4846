"""The baseline."""

from typing import TYPE_CHECKING

from labgen_ray.methods.base import Background, Method, Workbench

if TYPE_CHECKING:
    from labgen_ray.core.frames import Subject


class Median(Method):
    """The median of all frames."""

    name: str = "median"

    def generate(self, subject: Subject, bench: Workbench) -> Background:
        from labgen_ray.selection.temporal_median import temporal_median

        return Background(temporal_median(subject.frames, bench.tiles, progress=bench.progress))
