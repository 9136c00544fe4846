"""The detector over a whole video, in one reading after its samples."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, groupby, islice, repeat
from typing import Any

from labgen_ray.core.arrays import EIGHT_BITS, Image, Pixel, is_deep, negative
from labgen_ray.core.frames import Shot, Viewed
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.progress import Progress
from labgen_ray.core.tone import BYTES, FULL_RANGE, rendering_tone
from labgen_ray.datasets.painted import read_painted
from labgen_ray.errors import SettingsError
from labgen_ray.motion.detection import Detection, Region, by_blank, by_network, by_threshold, without_objects
from labgen_ray.motion.moments import Moment, blobs_in, moments_of
from labgen_ray.motion.reference import FINEST_PIXELS, SAMPLES, Reference
from labgen_ray.motion.settings import MotionSettings
from labgen_ray.motion.stretches import Stretches
from labgen_ray.motion.tracks import AnimalTracks, Tracks, usual_area
from labgen_ray.scene import SURVEY_BYTES
from labgen_ray.scene.pipeline import auto
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.opened import OpenVideo

BYTES_PER_SAMPLED_PIXEL = 8
LEAST_OTHER_VIEW = 4
"""Frames in a row. A jolt, a flash or something close blots the scene out for fewer."""
PICTURES = ("background", "region")


class Detector:
    """It reads the pictures that the settings name at once, so that a bad one is refused before any work."""

    def __init__(self, video: OpenVideo, settings: MotionSettings, pictures: Mapping[str, Any] = {}) -> None:
        """`pictures` can hold the background and the region as arrays, in place of their files."""
        self._video, self._settings, self._frames = video, settings, WithoutBlanks(Viewed(video))
        background, region = (pictures.get(key, getattr(settings, key)) for key in PICTURES)
        self.background = None if background is None else _read_background(background, video)
        """If it is None, the detector finds its own."""
        self._is_users = background is not None
        self._region = None if region is None else Region(read_painted(region, "the region", video))
        self.notes: list[str] = []

    @property
    def bytes_needed(self) -> float:
        if self._settings.threshold is not None:
            return SURVEY_BYTES * (self.background is None)
        samples = min(SAMPLES, self._video.estimate_length())
        return SURVEY_BYTES / 2 + BYTES_PER_SAMPLED_PIXEL * samples * min(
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
        scenes: Iterable[Sequence[Reference]]
        if self._settings.threshold is None:
            stretches = Stretches(
                self._frames,
                self._settings.settle * self._video.rate(),
                tiles,
                self.background,
                is_users=self._is_users,
            )
            self.notes += stretches.notes
            scenes, overall = stretches, stretches.overall
        else:
            if self.background is None:
                self.background = auto(self._frames, tiles).picture
            scenes, overall = repeat([]), []
        tracks = self._tracks(overall) if with_objects else None
        detections = in_parallel(
            operator.call,
            map(self._call_for, share(Viewed(self._video).shots()), scenes, strict=False),
            threads,
        )
        shown = progress.track(self._without_other_views(detections), self._video.estimate_length())
        yield from moments_of(shown, self._video, self._settings, tracks)

    def _without_other_views(self, detections: Iterable[Detection]) -> Iterator[Detection]:
        count, first, last = 0, math.inf, 0.0
        for is_unfamiliar, run in groupby(detections, lambda one: one.is_unfamiliar):
            early = list(islice(run, LEAST_OTHER_VIEW if is_unfamiliar else 0))
            is_another_view = len(early) == LEAST_OTHER_VIEW
            for one in chain(early, run):
                if is_another_view:
                    last = one.shot.played or 0
                    count, first = count + 1, min(first, last)
                yield without_objects(one, self._region) if is_another_view else one
        if count:
            self.notes.append(
                f"the camera shows another view, or is covered, in {count} frames from {first:.1f} s to "
                f"{last:.1f} s: they have no objects, and are erased whole"
            )

    def _tracks(self, scenes: Sequence[Reference]) -> Tracks:
        """How large the animals are is learnt from all over the video, which may well begin with a hand."""
        if not (animals := self._settings.count):
            return Tracks(self._video.shape())
        examples = (self._call_for(Shot(frame, 0), scenes)() for frame in self._frames.sample(SAMPLES // 2))
        found = [blobs_in(one, self._video, self._settings) for one in examples]
        return AnimalTracks(self._video.shape(), animals, usual_area(found, animals, self._video.shape()))

    def _call_for(self, shot: Shot, scenes: Sequence[Reference]) -> partial[Detection]:
        if self._settings.threshold is not None and self.background is not None:
            return partial(by_threshold, shot, self.background, self._settings.threshold, self._region)
        if self._frames.counts(shot.pixels):
            return partial(by_network, shot, scenes, self._region)
        return partial(by_blank, shot)


def _read_background(given: Any, video: OpenVideo) -> Image:
    name = given if isinstance(given, str) else "the background"
    picture = video.picture(given, name)
    if is_deep(picture) and video.pixel() != EIGHT_BITS:
        return video.shown(picture)
    # Only a full range has a meaning in both depths.
    if (rendering_tone([picture]) if is_deep(picture) else video.tone) not in (BYTES, FULL_RANGE):
        raise SettingsError(
            f"{name} holds {Pixel.of(picture)}, but the frames {video.pixel()}: save it like them"
        )
    return negative(FULL_RANGE.view(picture)) if video.is_inverted() else FULL_RANGE.view(picture)
