"""The detector over a whole video, in one reading after its samples."""

import math
import operator
from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.frames import Shot, size_text
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.progress import Progress
from labgen_ray.datasets.masks import mask_levels
from labgen_ray.errors import SettingsError
from labgen_ray.methods.auto import Auto
from labgen_ray.methods.auto.pipeline import auto
from labgen_ray.motion.detection import Detection, Region, by_blank, by_network, by_threshold
from labgen_ray.motion.moments import Moment, moments_of
from labgen_ray.motion.scene import FINEST_PIXELS, SAMPLES, Scene
from labgen_ray.motion.settings import MotionSettings
from labgen_ray.motion.stretches import Stretches
from labgen_ray.selection.tiles import TilePool
from labgen_ray.storage.location import Location
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.images import read_image
from labgen_ray.video.opened import OpenVideo

BYTES_PER_SAMPLED_PIXEL = 8


class Detector:
    """It reads the pictures that the settings name at once, so that a bad one is refused before any work."""

    def __init__(self, video: OpenVideo, settings: MotionSettings) -> None:
        self._video, self._settings, self._frames = video, settings, WithoutBlanks(video)
        self.background: Image | None = None
        """If it is None, the detector finds its own."""
        if settings.background:
            self.background = _fitted(
                read_image(Location.parse(settings.background)), settings.background, video
            )
        self._region = _read_region(settings.region, video) if settings.region else None
        self.notes: list[str] = []

    @property
    def bytes_needed(self) -> float:
        if self._settings.threshold is not None:
            return 0
        samples = min(SAMPLES, self._video.estimate_length())
        return Auto.early_bytes / 2 + BYTES_PER_SAMPLED_PIXEL * samples * min(
            FINEST_PIXELS, math.prod(self._video.shape())
        )

    def moments(
        self, tiles: TilePool, threads: int, progress: Progress, with_objects: bool = True
    ) -> Iterator[Moment]:
        detections = progress.track(self.detections(tiles, threads), self._video.estimate_length())
        return moments_of(detections, self._video, self._settings, with_objects)

    def detections(self, tiles: TilePool, threads: int) -> Iterator[Detection]:
        calls: Iterator[partial[Detection]]
        if (threshold := self._settings.threshold) is None:
            span = self._settings.settle * self._video.rate()
            stretches = Stretches(self._frames, span, tiles, self.background)
            self.notes += stretches.notes
            calls = map(self._call_for, self._video.shots(), stretches)
        else:
            empty = auto(self._frames, tiles).picture if self.background is None else self.background
            calls = (
                partial(by_threshold, shot, empty, threshold, self._region) for shot in self._video.shots()
            )
        yield from in_parallel(operator.call, calls, threads)

    def _call_for(self, shot: Shot, scenes: Sequence[Scene]) -> partial[Detection]:
        if self._frames.counts(shot.pixels):
            return partial(by_network, shot, scenes, self._region)
        return partial(by_blank, shot)


def _read_region(name: str, video: OpenVideo) -> Region:
    if (levels := mask_levels(Location.parse(name).read())) is None:
        raise SettingsError(f"the region {name} is not a readable image")
    inside = _fitted(np.uint8(255) * (levels > levels.max() // 2), name, video)
    if not (inside := cv2.threshold(inside, 127, 255, cv2.THRESH_BINARY)[1]).any():
        raise SettingsError(f"the region {name} is all black: paint white where to look")
    return Region(inside)


def _fitted(picture: Array, name: str, video: OpenVideo) -> Array:
    """It may be cropped and scaled already, or not."""
    if shape_of(picture) == video.shape():
        return picture
    if shape_of(picture) == video.whole_shape():
        return video.reframe(picture)
    raise SettingsError(
        f"{name} is {size_text(picture.shape)}, but the frames are {size_text(video.whole_shape())}"
    )
