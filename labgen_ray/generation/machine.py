"""This machine's cores and memory, as a workbench."""

import math
from dataclasses import dataclass, replace

import cv2

from labgen_ray.core.arrays import EIGHT_BITS, Shape
from labgen_ray.core.memory import free_memory, memory_in_use
from labgen_ray.errors import SettingsError
from labgen_ray.generation.options import Options
from labgen_ray.methods.base import Method
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.recogniser import Recogniser
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.video.frame_files import FrameFiles
from labgen_ray.video.opened import OpenVideo

FREE_SHARE = 0.7
VIDEO_BYTES_PER_PIXEL, PICTURE_BYTES_PER_PIXEL = 40, 28
"""For the few frames being worked on, the result, and a video decoder's reference frames."""
SLACK_BYTES = 150e6
"""For compiling kernels, and for what the allocator has not given back."""
THREAD_BYTES, THREAD_FRAMES = 1e9, 14
"""Of the budget, for each frame in the network or the decoder at once: the larger of the two."""
CORE_BYTES, CORE_BYTES_PER_PIXEL = 250e6, 60
"""Of the budget, for each core that works on pictures or strips."""
LEAST_TILE_BYTES, LEAST_TILE_BYTES_PER_PIXEL = 20e6, 6
"""With less, the strips would take so many turns that the work would seem to hang."""
SPREAD_BYTES, SPREAD_SHARE = 70e6, 0.03
"""Between two runs of one command, of which the second may have more threads."""


@dataclass(frozen=True)
class Budget:
    size: float
    baseline: int
    """What the process held before, which does not count."""
    reading_bytes_per_pixel: int = VIDEO_BYTES_PER_PIXEL
    frame_bytes: int = 0
    later_growth: float = 0
    """What the steps after the background will add, so that one refusal asks for enough for them all."""

    @classmethod
    def of(cls, gigabytes: float | None, baseline: int) -> Budget:
        if gigabytes:
            return cls(gigabytes * 1e9, baseline)
        return cls(FREE_SHARE * free_memory() + memory_in_use() - baseline, baseline)

    def reading(self, video: OpenVideo) -> Budget:
        usual = PICTURE_BYTES_PER_PIXEL if isinstance(video.frames, FrameFiles) else VIDEO_BYTES_PER_PIXEL
        size = video.pixel().size
        return replace(
            self,
            reading_bytes_per_pixel=usual * math.ceil(size / EIGHT_BITS.size),
            frame_bytes=size * math.prod(video.whole_shape()),
        )

    def beside(self, held: float) -> Budget:
        """Without what something else holds all the while."""
        return replace(self, baseline=self.baseline - int(held))

    @property
    def threads(self) -> int:
        return self._cores(max(THREAD_BYTES, THREAD_FRAMES * self.frame_bytes))

    def check(self, shape: Shape, growth: float = 0, remedy: str = "make the frames smaller") -> None:
        """Before the work, which will add `growth` to the process. What it asks for is enough."""
        needed = self._taken(shape) + max(growth, self.later_growth) + _least_for_tiles(shape)
        if self.size < needed:
            enough = math.ceil((needed * (1 + SPREAD_SHARE) + SPREAD_BYTES) / 1e8) / 10
            raise SettingsError(
                f"{self.size / 1e9:.3g} GB of memory is too little: this video and these settings need "
                f"{enough:g} GB. Allow that much, or {remedy}"
            )

    def tiles(self, shape: Shape) -> TilePool:
        cores = self._cores(CORE_BYTES + CORE_BYTES_PER_PIXEL * math.prod(shape))
        return TilePool(memory=lambda: self.for_tiles(shape), cores=cores)

    def for_tiles(self, shape: Shape) -> int:
        """What is left now, beside reading frames of this shape. Work that has begun is never refused."""
        return int(max(self.size - self._taken(shape), _least_for_tiles(shape)))

    def _cores(self, each: float) -> int:
        return max(1, min(cv2.getNumberOfCPUs(), int(self.size / each)))

    def _taken(self, shape: Shape) -> float:
        return (
            memory_in_use() - self.baseline + self.reading_bytes_per_pixel * shape[0] * shape[1] + SLACK_BYTES
        )


def _least_for_tiles(shape: Shape) -> float:
    return max(LEAST_TILE_BYTES, LEAST_TILE_BYTES_PER_PIXEL * shape[0] * shape[1])


def recogniser_for(options: Options, budget: Budget) -> Recogniser:
    """It is loaded when it is first asked."""
    return Recogniser.in_process(options.recogniser_like(options.segmenter), budget.threads)


def load_method(options: Options, budget: Budget) -> tuple[Method, Segmenter]:
    """Only a method that needs the network imports torch."""
    method = options.method.prepared(options.segmenter)
    if not method.needs_network:
        return method, Segmenter(method.network, [])
    cache = min(method.network.cache_gb, budget.size / 20e9)
    segmenter = Segmenter.in_process(method.network.model_copy(update={"cache_gb": cache}), budget.threads)
    return method.matched_to(segmenter.classes), segmenter
