"""Motion scores from a user's own detector: a Python class, or the maps that it saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.frames import FrameSource, frame_shape
from labgen_ray.core.pictures import resized_plane
from labgen_ray.core.plugins import load_class, source_stamp
from labgen_ray.core.settings import CustomSettings
from labgen_ray.datasets.mask_files import list_masks
from labgen_ray.datasets.masks import Masks
from labgen_ray.errors import MaskError, VideoError
from labgen_ray.selection.motion import Motion
from labgen_ray.storage.location import Location
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.file import VideoFile
from labgen_ray.video.frame_files import FrameFiles

MAX_CUSTOM_SCORE = 65535


@contextmanager
def custom_motion(settings: CustomSettings, frames: FrameSource, video: str) -> Iterator[Motion]:
    if settings.detector:
        yield Motion(partial(_detect, settings, frames), MAX_CUSTOM_SCORE, source_stamp(settings.detector))
        return
    source = Location.parse(str(settings.masks))
    with TemporaryDirectory() as scratch:
        maps = Masks.find(source.name, video, list_masks(source, Location.parse(scratch)))
        yield Motion(partial(_pair, maps, frames), MAX_CUSTOM_SCORE, maps.folder.stamp)


def _detect(settings: CustomSettings, frames: FrameSource) -> Iterator[tuple[Image, Plane]]:
    detector = load_class(str(settings.detector))(**settings.options)
    for frame in frames:
        if (answer := detector(frame.copy())) is None:
            continue
        scores = np.array(answer)
        is_probability = scores.dtype.kind == "f" and bool(((scores >= 0) & (scores <= 1)).all())
        if scores.shape != frame.shape[:2] or not (
            is_probability or scores.dtype in (bool, np.uint8, np.uint16)
        ):
            raise VideoError(
                f"{settings.detector} gave {scores.dtype} scores of shape {scores.shape}, but they must be "
                f"{frame.shape[:2]}, and bool, uint8, uint16, or floats from 0 to 1"
            )
        yield (
            frame,
            (np.round(scores.astype(np.float32) * MAX_CUSTOM_SCORE) if is_probability else scores).astype(
                np.uint16
            ),
        )


def _pair(maps: Masks, frames: FrameSource) -> Iterator[tuple[Image, Plane]]:
    """Frames before the first map and after the last are left out: many detectors skip their warm-up."""
    covered = range(min(maps.numbers, default=0), max(maps.numbers, default=-1) + 1)
    stored = frames.frames if isinstance(frames, WithoutBlanks) else frames
    numbers = stored.numbered() if isinstance(stored, FrameFiles) else None
    wanted = covered if numbers is None else [number for number in numbers if number in covered]
    if not wanted or (numbers is None and 0 in covered):
        raise MaskError(
            f"the numbers in {maps.folder} are not those of {maps.video}; a file's frames count from 1"
        )
    size = shape = frame_shape(frames)
    if isinstance(stored, VideoFile) and next(maps.levels(wanted))[0].shape == stored.stored_shape():
        size = stored.stored_shape()
    numbered = zip(wanted, maps.levels(wanted, size), strict=True)
    for shot in frames.shots():
        if shot.number in covered:
            levels = next(levels for number, (levels, _) in numbered if number == shot.number)
            yield shot.pixels, resized_plane(levels, shape).astype(np.uint16)
