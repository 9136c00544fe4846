"""LaBGen-OF (Laugraud and Van Droogenbroeck, 2017), with its authors' defaults but for the flow."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.settings import SampleCount, setting
from labgen_ray.methods.base import Method, Workbench
from labgen_ray.methods.labgen import PASSES, PATCHES, PassCount, PatchCount
from labgen_ray.scene.model import Scene

if TYPE_CHECKING:
    from labgen_ray.core.arrays import Array, Image, Shape
    from labgen_ray.core.frames import Subject
    from labgen_ray.selection.patches import Counted

DIS_SIDE = 32
"""OpenCV refuses a smaller picture."""
FLOW_BYTES_PER_PIXEL = {"dis": 60, "farneback": 110}


class LabgenOF(Method):
    """LaBGen with, as foreground, the pixels whose optical flow is long."""

    name: str = "labgen_of"
    n: PatchCount = setting(8, PATCHES)
    s: SampleCount = setting(119, "frames kept per patch")
    p: PassCount = setting(3, PASSES)
    flow: Literal["dis", "farneback"] = setting("dis", "which of OpenCV's optical flows")
    flow_threshold: Annotated[float, Field(gt=0, lt=1)] = setting(
        0.04, "foreground is above this share of the frame's longest flow", "SHARE"
    )

    def early_bytes(self, shape: Shape) -> float:
        return FLOW_BYTES_PER_PIXEL[self.flow] * shape[0] * shape[1]

    def generate(self, subject: Subject, bench: Workbench) -> Scene:
        from labgen_ray.core.frames import Viewed
        from labgen_ray.selection.patches import median_of_patches, neighbours, select_in_passes

        frames = subject.frames
        cores = max(1, min(bench.tiles.cores, int(bench.tiles.memory() / self.early_bytes(frames.shape()))))
        steps = in_parallel(lambda step: self._step(*step), neighbours(Viewed(frames)), cores)
        steps = bench.progress.part(0, 0.9).track(steps, frames.estimate_length())
        selected = select_in_passes(steps, self.s, self.p)
        return Scene(median_of_patches(frames, selected, self.n, bench.tiles, bench.progress.part(0.9, 1)))

    def _step(self, place: int, frame: Image, following: Image) -> tuple[Counted, Counted]:
        """Flow counts against the frame that it starts from."""
        from labgen_ray.core.pictures import grey

        first, second = grey(frame), grey(following)
        ahead = place, self._count(first, second)
        return ahead, (place + 1, self._count(second, first)) if self.p > 1 else ahead

    def _count(self, start: Array, end: Array) -> Array:
        import cv2

        from labgen_ray.selection.patches import count_per_patch

        unknown: Any = None
        if self.flow == "farneback":
            flow = cv2.calcOpticalFlowFarneback(start, end, unknown, 0.5, 3, 15, 3, 5, 1.2, 0)
        else:
            height, width = start.shape
            margins = 0, max(0, DIS_SIDE - height), 0, max(0, DIS_SIDE - width)
            start, end = (cv2.copyMakeBorder(one, *margins, cv2.BORDER_REPLICATE) for one in (start, end))
            flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST).calc(start, end, unknown)[
                :height, :width
            ]
        length = cv2.magnitude(*cv2.split(flow))
        return count_per_patch((length > self.flow_threshold * length.max()).view("uint8"), self.n)
