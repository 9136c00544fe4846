"""LaBGen-P (Laugraud, Piérard and Van Droogenbroeck, 2016)."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import TYPE_CHECKING

from labgen_ray.core.settings import SampleCount, setting
from labgen_ray.methods.base import SAMPLES, PixelMethod, Workbench

if TYPE_CHECKING:
    from labgen_ray.core.arrays import Image
    from labgen_ray.core.frames import Subject
    from labgen_ray.core.tone import Viewer
    from labgen_ray.selection.motion import Motion
    from labgen_ray.semantics.segmenter import Segmenter


class LabgenP(PixelMethod):
    """Per pixel, the median of the samples around which the least changed since the frame before."""

    name: str = "labgen_p"
    s: SampleCount = setting(19, SAMPLES)
    runs_online = True

    def samples(self, *, very_short: bool) -> int:
        return self.s

    def motion(self, subject: Subject, bench: Workbench) -> AbstractContextManager[Motion]:
        from labgen_ray.selection.motion import difference_motion

        return nullcontext(difference_motion(subject.frames, subject.frames.view))

    def live_motion(
        self, frames: Iterable[Image], before: Sequence[Image], segmenter: Segmenter, view: Viewer
    ) -> Motion:
        from labgen_ray.selection.motion import difference_motion

        return difference_motion(chain(before, frames), view)
