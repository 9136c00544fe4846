"""Motion scores from a user's own detector: a Python class or function, or the maps that it saved."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.frames import FrameSource
from labgen_ray.core.pictures import resized_plane
from labgen_ray.core.plugins import Plugin, plugin_name, resolved, started
from labgen_ray.core.spool import Spool
from labgen_ray.core.tone import Viewer
from labgen_ray.datasets.mask_files import list_masks
from labgen_ray.datasets.masks import Masks
from labgen_ray.errors import MaskError, SettingsError, VideoError
from labgen_ray.methods.base import MAX_RECORDED_BYTES
from labgen_ray.selection.motion import Motion
from labgen_ray.storage.location import Location

MAX_OWN_SCORE = 65535
type Scored = tuple[int, Image, Plane]
"""A frame's place among those that were given, the frame, and its uint8 or uint16 scores."""


def as_motion(read: Callable[[], Iterable[Scored]]) -> Motion:
    return Motion(lambda: ((frame, scores.astype(np.uint16)) for _, frame, scores in read()), MAX_OWN_SCORE)


@contextmanager
def saved_maps(masks: str, video: str) -> Iterator[Masks]:
    source = Location.parse(masks)
    with TemporaryDirectory() as scratch:
        folders = list_masks(source, Location.parse(scratch), only=video.rpartition("/")[2])
        yield Masks.find(source.name, video, folders)


def maps_stamp(masks: str, video: str) -> str:
    """Of a tar it is the whole file's, since its contents could only be told by unpacking it."""
    source = Location.parse(masks)
    if not source.is_folder() and source.suffix != ".zip":
        return source.stamp()
    with saved_maps(masks, video) as maps:
        return maps.folder.stamp


def detect(
    plugin: Plugin, options: Mapping[str, Any], frames: Iterable[Image], view: Viewer = np.asarray
) -> Iterator[Scored]:
    scores_of = own_detector(plugin, options)
    scored = ((place, frame, scores_of(view(frame))) for place, frame in enumerate(frames))
    return ((place, frame, scores) for place, frame, scores in scored if scores is not None)


@contextmanager
def detected(
    plugin: Plugin, options: Mapping[str, Any], frames: FrameSource
) -> Iterator[Callable[[], Iterable[Scored]]]:
    """For any number of readings. A class starts afresh for each, and a function's answers are kept."""
    run = partial(detect, plugin, options, frames, frames.view)
    if inspect.isclass(resolved(plugin)):
        yield run
        return
    slots: dict[int, int] = {}
    has_run = is_whole = False

    def read() -> Iterator[Scored]:
        nonlocal has_run, is_whole
        if is_whole:
            yield from (
                (place, frame, spool[slots[place]]) for place, frame in enumerate(frames) if place in slots
            )
            return
        if has_run:
            raise SettingsError(
                f"the frames must be read twice, and {plugin_name(plugin)} cannot start afresh: "
                "give the detector as a class, or allow more memory"
            )
        has_run = True
        for place, frame, scores in run():
            slots[place] = len(slots)
            if 2 * scores.size * len(slots) <= MAX_RECORDED_BYTES:
                spool.append(scores.astype(np.uint16))
            yield place, frame, scores
        is_whole = len(slots) == len(spool)

    with Spool() as spool:
        yield read


def own_detector(plugin: Plugin, options: Mapping[str, Any]) -> Callable[[Image], Plane | None]:
    """It gives uint8 or uint16 scores, or None for a frame that it leaves out."""
    detector, name = started(plugin, options), plugin_name(plugin)

    def scores_of(frame: Image) -> Plane | None:
        if (answer := detector(frame.copy())) is None:
            return None
        scores = np.array(answer)
        is_probability = scores.dtype.kind == "f" and bool(((scores >= 0) & (scores <= 1)).all())
        if scores.shape != frame.shape[:2] or not (
            is_probability or scores.dtype in (bool, np.uint8, np.uint16)
        ):
            raise VideoError(
                f"{name} gave {scores.dtype} scores of shape {scores.shape}, but they must be "
                f"{frame.shape[:2]}, and bool, uint8, uint16, or floats from 0 to 1"
            )
        if is_probability:
            scores = np.round(scores.astype(np.float32) * MAX_OWN_SCORE).astype(np.uint16)
        return scores.view(np.uint8) if scores.dtype == bool else scores

    return scores_of


def pair(maps: Masks, frames: FrameSource) -> Iterator[Scored]:
    """Frames before the first map and after the last are left out: many detectors skip their warm-up."""
    covered, numbers = (
        range(min(maps.numbers, default=0), max(maps.numbers, default=-1) + 1),
        frames.numbers(),
    )
    wanted = covered if numbers is None else [number for number in numbers if number in covered]
    if not wanted or (numbers is None and 0 in covered):
        raise MaskError(
            f"the numbers in {maps.folder} are not those of {maps.video}; a file's frames count from 1"
        )
    shape, stored = frames.shape(), frames.stored_shape()
    size = stored if next(maps.levels(wanted))[0].shape == stored else shape
    numbered = zip(wanted, maps.levels(wanted, size), strict=True)
    for place, shot in enumerate(frames.shots()):
        if shot.number in covered:
            levels = next(levels for number, (levels, _) in numbered if number == shot.number)
            yield place, shot.pixels, resized_plane(levels, shape)
