"""The default method. `pipeline.py` calls its steps, which have a file each."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from labgen_ray.errors import PriorsError
from labgen_ray.methods.base import Background, Method, Workbench

if TYPE_CHECKING:
    from labgen_ray.core.frames import Subject
    from labgen_ray.semantics.classes import Classes
    from labgen_ray.semantics.priors import Priors


class Auto(Method):
    """Needs no labels or tuning, and copes with standstills, changes of lighting and camera shake."""

    name: str = "auto"
    needs_network = gives_confidence = True
    needs_float32 = True  # it shows the network few frames, and rounding can tip its close calls
    early_bytes = 400e6  # its small pictures, and the network's outputs

    def generate(self, subject: Subject, bench: Workbench) -> Background:
        from labgen_ray.methods.auto.pipeline import auto

        return Background(
            *auto(
                subject.frames, bench.segmenter, bench.tiles, universal=self._priors, progress=bench.progress
            )
        )

    def read_priors(self, segmenter: str) -> Priors:
        from labgen_ray.semantics.priors_file import universal_priors

        return universal_priors(segmenter)

    def matched_to(self, classes: Classes) -> Self:
        """It can do without universal priors."""
        try:
            return super().matched_to(classes)
        except PriorsError:
            return self.with_priors(None)
