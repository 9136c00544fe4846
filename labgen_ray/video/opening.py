"""The one way to open a video."""

import os
import shutil
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urlsplit

from labgen_ray.core.arrays import Array, Shape
from labgen_ray.core.frames import FrameSource
from labgen_ray.core.memory import reuse_freed_frames
from labgen_ray.errors import SettingsError, VideoError
from labgen_ray.setups.finding import SetupFinder
from labgen_ray.setups.schema import Setup
from labgen_ray.storage.location import Location, explained, natural_key
from labgen_ray.video import users_frames
from labgen_ray.video.file import VideoFile, is_video
from labgen_ray.video.folders import INPUT, frames_in
from labgen_ray.video.frame_files import FrameFiles
from labgen_ray.video.given_frames import SOURCE, given_frames
from labgen_ray.video.images import HEIF_SUFFIXES, is_image
from labgen_ray.video.joined import Joined
from labgen_ray.video.opened import OpenVideo
from labgen_ray.video.reading import Reading

type VideoInput = str | os.PathLike[str] | Location | Array | Iterable[Any]
MAX_DECODING_THREADS = 16
WEB = "http://", "https://"


def open_video(
    video: VideoInput,
    reading: Reading | None = None,
    *,
    threads: int = 1,
    is_read_once: Callable[[Shape], bool] = lambda shape: False,
    has_own_clips: bool = False,
    setup: Setup | None = None,
) -> OpenVideo:
    """Whatever a caller gives as a video, as frames that can be read again and again.

    Args:
        video: A path or URL of a file or a folder, a list of video files or of pictures, an array of shape
            (frames, H, W) or (frames, H, W, 3), or an iterable of frames.
        reading: The part to read, and its size.
        threads: For decoding.
        is_read_once: Whether the caller reads frames of this shape only once. If not, an iterable is spooled.
        has_own_clips: Whether video files among a folder's frames are read by themselves.
        setup: In place of the one that is found.

    Example:
        >>> import numpy as np
        >>> video = open_video(np.zeros((10, 48, 64), np.uint8), Reading(step=2, scale=0.5))
        >>> len(list(video)), video.shape()
        (5, (24, 32))
    """
    reuse_freed_frames()
    reading, paths = reading or Reading(), (str, os.PathLike, Location)
    if isinstance(video, users_frames.Frames):
        if any(getattr(reading, key) != field.default for key, field in Reading.model_fields.items()):
            raise SettingsError("these frames are already open: give the part and the size to read_video")
        return users_frames.opened(video)
    given: Any = [video] if isinstance(video, paths) else video
    with ExitStack() as temporary:
        if isinstance(given, list | tuple) and given and all(isinstance(one, paths) for one in given):
            places = [place for one in given for place in _locate(one, temporary)]
            setup = setup or _setup_of(places, reading, is_download=str(given[0]).startswith(WEB))
            opened = _stored(places, _with(setup, reading), threads, has_own_clips)
        else:
            reading = _with(setup := setup or SetupFinder(reading.setup).of(None), reading)
            opened = OpenVideo(
                given_frames(given, reading.chosen(), is_read_once, temporary), SOURCE, reading
            )
        if reading.pick and not isinstance(opened.frames, FrameFiles):
            raise SettingsError(f"pick is for stacks of pictures, and {opened.name} is none")
        opened = replace(opened, setup=setup)
        weakref.finalize(opened, temporary.pop_all().close)
    return opened


def _setup_of(places: Sequence[Location], reading: Reading, *, is_download: bool) -> Setup:
    """Several pictures have their folder's, and several video files the first one's."""
    first, finder = places[0], SetupFinder(reading.setup)
    if places[1:] and is_image(first):
        return finder.of(first.parent, is_folder=True)
    if is_folder := not is_video(first) and first.is_folder():
        first = first.parent if first.name == INPUT else first
    return finder.of(None if is_download else first, is_folder=is_folder)


def _with(setup: Setup, reading: Reading) -> Reading:
    reading = setup.beneath(reading)
    if not reading.end > reading.start:
        raise SettingsError(f"with {' and '.join(setup.files)}, end does not come after start")
    return reading


def _locate(path: str | os.PathLike[str] | Location, temporary: ExitStack) -> list[Location]:
    if isinstance(path, Location):
        return [path]
    if not (text := os.fspath(path)):
        raise VideoError("the video's path is empty")
    location = Location.parse(text)
    if text.startswith(WEB):
        return [_download(location, temporary.enter_context(TemporaryDirectory()))]
    if location.exists():
        return [location]
    # Windows' shells leave wildcards to the program.
    if not (matches := glob(location.path.replace("[", "[[]")) if location.is_local else []):  # noqa: PTH207
        raise VideoError(f"{location} does not exist")
    return [Location.parse(match) for match in sorted(matches, key=natural_key)]


def _stored(places: Sequence[Location], reading: Reading, threads: int, has_own_clips: bool) -> OpenVideo:
    first, name = places[0], str(places[0]) + f" and {len(places) - 1} more" * bool(places[1:])
    folder = (
        (first.parent if first.name == INPUT else first) if not places[1:] and first.is_folder() else None
    )
    if not (folder or all(map(is_image, places))):
        return OpenVideo(_recorded(places, reading, threads), name, reading, places)
    frames = frames_in(folder, has_own_clips=has_own_clips) if folder else FrameFiles(name, places)
    frames = replace(frames, reading=reading, threads=min(threads, MAX_DECODING_THREADS))
    if not (folder or places[1:] or first.suffix in HEIF_SUFFIXES) and frames.is_one_picture():
        raise VideoError(f"{name} is a single picture: give a video, several pictures, or their folder")
    return OpenVideo(frames, name, reading, frames.files, folder)


def _recorded(places: Sequence[Location], reading: Reading, threads: int) -> FrameSource:
    for place in places if places[1:] else ():
        if is_image(place) or place.is_folder():
            kind = "a picture among videos" if is_image(place) else "a folder"
            raise VideoError(f"{place} is {kind}: only video files can be joined, or only pictures")
    files = [
        VideoFile(
            place, reading.accept_truncated, threads=min(threads, MAX_DECODING_THREADS), fps=reading.fps
        )
        for place in places
    ]
    if files[1:]:
        return Joined.between(files, reading.start, reading.end, reading.step)
    return replace(files[0], start=reading.start, end=reading.end, step=reading.step)


def _download(url: Location, folder: str) -> Location:
    """Many web servers cannot seek."""
    copy = Path(folder, Path(unquote(urlsplit(url.path).path)).name or "video")
    with explained("open", url), copy.open("wb") as local:
        try:
            with url.filesystem.open(url.path, "rb", block_size=0) as remote:
                shutil.copyfileobj(remote, local)
        except FileNotFoundError as error:
            raise OSError("it is not there, or the server cannot be reached") from error
    return Location.parse(str(copy))
