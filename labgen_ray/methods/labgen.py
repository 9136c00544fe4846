"""LaBGen (Laugraud, Piérard and Van Droogenbroeck, 2017), with its authors' defaults."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from labgen_ray.core.plugins import Plugin
from labgen_ray.core.settings import SampleCount, setting
from labgen_ray.methods.base import Workbench
from labgen_ray.methods.custom import TakesOwnMotion
from labgen_ray.scene.model import Scene

if TYPE_CHECKING:
    from labgen_ray.core.arrays import Array, Image, Shape
    from labgen_ray.core.frames import Subject
    from labgen_ray.selection.patches import Counted


CHANGE = 15
"""The grey level of a frame difference above which a pixel is foreground."""
COUNTING_BYTES_PER_PIXEL = 30


def _odd(passes: int) -> int:
    if passes % 2 == 0:
        raise ValueError("P must be odd: the last pass goes forwards")
    return passes


PatchCount = Annotated[int, Field(strict=True, ge=1, le=64)]
PassCount = Annotated[int, Field(strict=True, ge=1, le=999), AfterValidator(_odd)]
PATCHES, PASSES = "the picture is cut into N × N patches", "passes forwards and backwards; an odd number"


class Labgen(TakesOwnMotion):
    """Per patch, the median of the frames with the fewest foreground pixels."""

    name: str = "labgen"
    n: PatchCount = setting(4, PATCHES)
    s: SampleCount = setting(57, "frames kept per patch")
    p: PassCount = setting(29, PASSES)

    def early_bytes(self, shape: Shape) -> float:
        return COUNTING_BYTES_PER_PIXEL * shape[0] * shape[1]

    def generate(self, subject: Subject, bench: Workbench) -> Scene:
        from labgen_ray.selection.patches import median_of_patches, select_in_order, select_in_passes

        frames, counting = subject.frames, bench.progress.part(0, 0.6)
        if self.detector:
            counted = counting.track(
                self._detected(self.detector, subject), self.p * frames.estimate_length()
            )
            selected = select_in_order(counted, self.s)
        else:
            steps = self._saved(subject) if self.masks else self._differences(subject)
            selected = select_in_passes(counting.track(steps, frames.estimate_length()), self.s, self.p)
        return Scene(median_of_patches(frames, selected, self.n, bench.tiles, bench.progress.part(0.6, 1)))

    def _differences(self, subject: Subject) -> Iterator[tuple[Counted, Counted]]:
        """A step's change counts against the frame that it arrives at."""
        import cv2

        from labgen_ray.core.frames import Viewed
        from labgen_ray.core.pictures import grey
        from labgen_ray.selection.patches import count_per_patch, neighbours

        for place, frame, following in neighbours(Viewed(subject.frames)):
            change = grey(cv2.absdiff(frame, following))
            counts = count_per_patch(cv2.threshold(change, CHANGE, 1, cv2.THRESH_BINARY)[1], self.n)
            yield (place + 1, counts), (place, counts)

    def _saved(self, subject: Subject) -> Iterator[tuple[Counted, Counted]]:
        """A frame has the same mask in every pass."""
        from labgen_ray.methods.own_motion import pair, saved_maps

        with saved_maps(str(self.masks), subject.key) as maps:
            for place, _, levels in pair(maps, subject.frames):
                counted = place, self._count(levels)
                yield counted, counted

    def _detected(self, detector: Plugin, subject: Subject) -> Iterator[Counted]:
        """One detector sees all the passes: they are how it learns the scene from a short video."""
        from labgen_ray.core.frames import Viewed
        from labgen_ray.core.spool import Spool
        from labgen_ray.methods.own_motion import detect
        from labgen_ray.selection.patches import back_and_forth

        with Spool() as spool:
            frames: Iterable[Image] = Viewed(subject.frames)
            places: Sequence[int] = range(sys.maxsize)
            if self.p > 1:
                for frame in frames:
                    spool.append(frame)
                places = list(back_and_forth(len(spool), self.p))
                frames = map(spool.__getitem__, places)
            for index, _, levels in detect(detector, self.options, frames):
                yield places[index], self._count(levels)

    def _count(self, levels: Array) -> Array:
        """Foreground is above half range, or 1 in a map of zeros and ones."""
        from labgen_ray.selection.patches import count_per_patch

        half = 0 if levels.max() == 1 else 256**levels.itemsize // 2 - 1
        return count_per_patch((levels > half).view("uint8"), self.n)
