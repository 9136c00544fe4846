"""The default method. `pipeline.py` calls its steps, which have a file each."""

from __future__ import annotations

from typing import TYPE_CHECKING

from labgen_ray.methods.base import Background, Method, Workbench

if TYPE_CHECKING:
    from labgen_ray.core.frames import Subject


class Auto(Method):
    """Needs no labels or tuning, and copes with crowds, standstills, changes of lighting and a shaky hand."""

    name: str = "auto"
    gives_confidence = True
    early_bytes = 650e6  # its small pictures, and the judge's verdicts

    def generate(self, subject: Subject, bench: Workbench) -> Background:
        from labgen_ray.methods.auto.pipeline import auto

        return auto(subject.frames, bench.tiles, progress=bench.progress)
