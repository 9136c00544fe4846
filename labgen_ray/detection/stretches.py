"""In a long recording, a new scene for each stretch, so that a lasting change becomes part of it."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import batched, chain, repeat

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, to_keep
from labgen_ray.core.frames import ArrayFrames, FrameSource, Shot
from labgen_ray.detection.cutting import erased, footprint
from labgen_ray.detection.frame import by_network
from labgen_ray.errors import VideoError
from labgen_ray.scene.difference import DIFFERENT, colour_distance
from labgen_ray.scene.light import colour_grid, gain_between, relit
from labgen_ray.scene.lighting import MUCH
from labgen_ray.scene.lightings import LEAST_EXAMPLES, in_each_lighting
from labgen_ray.scene.model import Scene
from labgen_ray.scene.pipeline import auto
from labgen_ray.scene.reference import Reference
from labgen_ray.scene.sample import EXAMPLES, finest
from labgen_ray.scene.survey import Survey, survey_video
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.blanks import WithoutBlanks

NEIGHBOURHOOD, LEAST_FRAMES = 3, 100
"""The stretches from which one gets its scene, and the frames in each."""


def by_stretch(
    scene: Scene, survey: Survey, frames: WithoutBlanks, span: float, tiles: TilePool, *, is_final: bool
) -> tuple[list[Reference], Iterator[Sequence[Reference]]]:
    """The whole video's references, and each frame's.

    A picture that `is_final`, or that the user made or fixed, never changes.
    """
    overall, examples = in_each_lighting(scene, survey, tiles), [*survey.sample.examples.values()]
    mend = partial(_without_visitors, overall, examples[:1] + examples[-1:])
    given = (
        None
        if not is_final and scene.fitted is not None and np.array_equal(scene.fitted, scene.picture)
        else scene.picture
    )

    def fit(near: FrameSource) -> list[Reference]:
        if given is not None:
            return in_each_lighting(Scene(given), survey_video(near, tiles.cores, for_motion=True), tiles)
        own = auto(near, tiles, for_motion=True)
        assert own.survey
        return in_each_lighting(own, own.survey, tiles, mend)

    return overall, _each_frames(frames, span, overall, fit)


def _each_frames(
    frames: WithoutBlanks,
    span: float,
    overall: list[Reference],
    fit: Callable[[FrameSource], list[Reference]],
) -> Iterator[Sequence[Reference]]:
    """Without end, since the length is an estimate. `span` is in frames."""
    length, scenes, done = frames.estimate_length(), overall, 0
    if (count := min(math.ceil(NEIGHBOURHOOD * length / span), length // LEAST_FRAMES)) > NEIGHBOURHOOD:
        each = EXAMPLES // NEIGHBOURHOOD
        examples = map(to_keep, map(finest, frames.frames.sample(each * count)))
        near: deque[list[Image]] = deque(maxlen=NEIGHBOURHOOD)
        for read, stretch in enumerate(batched(examples, each), 1):
            near.append(list(filter(frames.counts, stretch)))
            if read >= NEIGHBOURHOOD:
                scenes, own = overall, list(chain.from_iterable(near))
                with suppress(VideoError):  # the camera is being turned
                    scenes = fit(ArrayFrames(own)) if len(own) >= LEAST_EXAMPLES else overall
                yield from repeat(scenes, (end := (read - 1) * length // count) - done)
                done = end
    yield from repeat(scenes)


def _without_visitors(overall: Sequence[Reference], ends: Sequence[Image], picture: Image) -> Image:
    """What rests through a whole stretch is still no scene, if neither end of the video shows it."""
    detection = by_network(overall, Shot(picture, 0), None)
    count, parts = cv2.connectedComponents(covered := footprint([detection]))
    numbered = parts.astype(np.intp)
    objects = numbered[is_object := detection.mask > 0]
    areas = np.bincount(objects, minlength=count)
    is_visitor = (areas > 0) & (areas < MUCH * covered.size)  # more is light
    for end in ends:
        distances = colour_distance(picture, relit(end, gain_between(colour_grid(picture), colour_grid(end))))
        is_visitor &= np.bincount(objects, distances[is_object], count) > DIFFERENT * areas
    return erased(detection, covered * is_visitor[numbered])
