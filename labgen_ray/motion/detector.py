"""The detector over a whole video, in one reading after its samples."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat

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
from labgen_ray.motion.moments import Moment, blobs_in, moments_of
from labgen_ray.motion.scene import FINEST_PIXELS, SAMPLES, Scene
from labgen_ray.motion.settings import MotionSettings
from labgen_ray.motion.stretches import Stretches
from labgen_ray.motion.tracks import AnimalTracks, Tracks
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
        self,
        tiles: TilePool,
        threads: int,
        progress: Progress,
        with_objects: bool = True,
        share: Callable[[Iterable[Shot]], Iterable[Shot]] = iter,
    ) -> Iterator[Moment]:
        """The one reading of all frames passes through `share`."""
        scenes: Iterable[Sequence[Scene]]
        if self._settings.threshold is None:
            stretches = Stretches(
                self._frames, self._settings.settle * self._video.rate(), tiles, self.background
            )
            self.notes += stretches.notes
            scenes, overall = stretches, stretches.overall
        else:
            if self.background is None:
                self.background = auto(self._frames, tiles).picture
            scenes, overall = repeat([]), []
        tracks = self._tracks(overall) if with_objects else None
        detections = in_parallel(
            operator.call, map(self._call_for, share(self._video.shots()), scenes), threads
        )
        yield from moments_of(
            progress.track(detections, self._video.estimate_length()), self._video, self._settings, tracks
        )

    def _tracks(self, scenes: Sequence[Scene]) -> Tracks:
        """How large the animals are is learnt from all over the video, which may well begin with a hand."""
        if not (animals := self._settings.count):
            return Tracks(self._video.shape())
        examples = (self._call_for(Shot(frame, 0), scenes)() for frame in self._frames.sample(SAMPLES // 2))
        areas = [
            blob.area for one in examples for blob in blobs_in(one, self._video, self._settings)[:animals]
        ]
        return AnimalTracks(self._video.shape(), animals, float(np.median(areas)) if areas else None)

    def _call_for(self, shot: Shot, scenes: Sequence[Scene]) -> partial[Detection]:
        if self._settings.threshold is not None and self.background is not None:
            return partial(by_threshold, shot, self.background, self._settings.threshold, self._region)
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
