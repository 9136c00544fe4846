"""The scenes of a video: one for each lighting, and in a long recording, new ones for each stretch."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import batched, chain, islice, repeat

import numpy as np

from labgen_ray.core.arrays import Image, to_keep
from labgen_ray.core.frames import ArrayFrames, FrameSource, Shot, evenly_spaced
from labgen_ray.core.pictures import colour_distance
from labgen_ray.errors import VideoError
from labgen_ray.motion.cutting import erased, things_in
from labgen_ray.motion.detection import by_network
from labgen_ray.motion.given import check_view, in_each_lighting
from labgen_ray.motion.reference import SAMPLES, Reference, finest, pyramid
from labgen_ray.scene.confidence import IN_THE_MAP
from labgen_ray.scene.gain import colour_grid, log_gain, relit
from labgen_ray.scene.lighting import Lighting, sort_by_lighting
from labgen_ray.scene.pipeline import auto
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.blanks import WithoutBlanks

NEIGHBOURHOOD = 3
"""A stretch's scenes come from it and from its two neighbours."""
LEAST_FRAMES = 100
CHEAP_PIXELS, DENSE_SAMPLES = 1_000_000, 240
LEAST_SAMPLES, MOST_LIGHTINGS = 4, 3
SAME_LOOK = 12
NOT_FOUND = "what stays there is not found, nor erased"


def _spread_sample(frames: FrameSource) -> Iterator[Image]:
    """A sparse sample crowds after a file's key frames. Where decoding is cheap, a dense one is thinned."""
    if math.prod(frames.shape()) > CHEAP_PIXELS:
        return frames.sample(SAMPLES)
    wanted = {0, *evenly_spaced(min(DENSE_SAMPLES, frames.estimate_length()), SAMPLES)}
    return (frame for place, frame in enumerate(frames.sample(DENSE_SAMPLES)) if place in wanted)


class Stretches:
    def __init__(
        self, frames: WithoutBlanks, span: float, tiles: TilePool, given: Image | None, *, is_users: bool
    ) -> None:
        """`span` is in frames. A `given` picture is the scene throughout. A user's is checked."""
        self._frames, self._tiles, self._given = frames, tiles, given
        self._length = frames.estimate_length()
        self._count = min(math.ceil(NEIGHBOURHOOD * self._length / span), self._length // LEAST_FRAMES)
        samples = [to_keep(finest(frame)) for frame in _spread_sample(frames)]
        self.notes: list[str] = []
        if given is not None and is_users:
            check_view(given, samples)
        self.overall = self._scenes_of(samples, is_whole=True)
        self._ends = samples[0], samples[-1]

    def __iter__(self) -> Iterator[Sequence[Reference]]:
        """For each frame in turn, and without end, since the length is an estimate."""
        scenes, done = self.overall, 0
        if self._count > NEIGHBOURHOOD:
            per_stretch = SAMPLES // NEIGHBOURHOOD
            samples = map(to_keep, map(finest, self._frames.frames.sample(per_stretch * self._count)))
            near: deque[list[Image]] = deque(maxlen=NEIGHBOURHOOD)
            for read, stretch in enumerate(batched(samples, per_stretch), 1):
                near.append(list(filter(self._frames.counts, stretch)))
                if read >= NEIGHBOURHOOD:
                    scenes = self._scenes_near(list(chain.from_iterable(near)))
                    yield from repeat(scenes, (end := (read - 1) * self._length // self._count) - done)
                    done = end
        yield from repeat(scenes)

    def _scenes_near(self, samples: list[Image]) -> list[Reference]:
        with suppress(VideoError):  # the camera is being turned
            if len(samples) >= LEAST_SAMPLES:
                return self._scenes_of(samples, is_whole=False)
        return self.overall

    def _scenes_of(self, samples: list[Image], *, is_whole: bool) -> list[Reference]:
        small = [pyramid(sample)[-1] for sample in samples]
        main, *others = islice(sort_by_lighting(small), MOST_LIGHTINGS)
        lightings = [main, *(one for one in others if len(one.usable) >= LEAST_SAMPLES)]

        def fitted(lighting: Lighting) -> Image | None:
            try:
                scene = auto(ArrayFrames([samples[t] for t in lighting.usable]), self._tiles)
            except VideoError:  # the camera holds no view
                if lighting is main and self._given is None:
                    raise
                return None
            if self._given is not None:
                return scene.picture
            if is_whole and lighting is main:
                self.notes += [note.replace(IN_THE_MAP, NOT_FOUND) for note in scene.notes]
            return scene.picture if is_whole else self._without_visitors(scene.picture)

        pictures = (
            map(fitted, lightings)
            if self._given is None
            else in_each_lighting(self._given, samples, lightings, fitted)
        )
        return [
            Reference(picture, [samples[t] for t in lighting.own])
            for picture, lighting in zip(pictures, lightings, strict=True)
            if picture is not None
        ]

    def _without_visitors(self, picture: Image) -> Image:
        """What rests through a whole stretch is still no scene, if it came after the start and left again."""
        detection = by_network(Shot(picture, 0), self.overall)
        covered, numbered = things_in(detection)
        objects = numbered[detection.mask > 0]
        areas = np.bincount(objects, minlength=numbered.max() + 1)
        is_visitor = areas > 0
        for end in self._ends:
            distances = colour_distance(picture, relit(end, log_gain(colour_grid(picture), colour_grid(end))))
            is_visitor &= np.bincount(objects, distances[detection.mask > 0], len(areas)) > SAME_LOOK * areas
        return erased(detection, covered * is_visitor[numbered])
