"""Whatever a caller gives as a video, as frames that the methods can read."""

import math
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias
from urllib.parse import unquote, urlsplit

import numpy as np

from labgen_ray.core.arrays import Array, Shape
from labgen_ray.core.frames import VERY_SHORT, FrameSource, LabelledFrames, frame_shape
from labgen_ray.core.pictures import is_blank
from labgen_ray.core.settings import LabgenPSettings, SemanticSettings
from labgen_ray.core.spool import Spool
from labgen_ray.datasets.video import INPUT, SequenceFolder
from labgen_ray.errors import SettingsError, VideoError
from labgen_ray.generation.machine import Budget
from labgen_ray.generation.options import Options
from labgen_ray.semantics.semantic import DEFAULT_S
from labgen_ray.storage.location import Location, explained
from labgen_ray.video.demuxer import DEFAULT_RATE
from labgen_ray.video.file import VideoFile
from labgen_ray.video.frame_files import FrameFiles
from labgen_ray.video.given_frames import SOURCE, IndexedFrames, OnePass, rgb_frames
from labgen_ray.video.images import HEIF_SUFFIXES, is_image
from labgen_ray.video.joined import Joined
from labgen_ray.video.reframed import Reframed

VideoInput: TypeAlias = str | os.PathLike[str] | Array | Iterable[Any]
MAX_DECODING_THREADS = 16
ONE_PASS_BYTES_PER_SAMPLE, ONE_PASS_SPARE_BYTES = 48, 2e9
"""Four times the most that selection takes, and room for a network, so that it surely needs only one turn."""


@dataclass(frozen=True)
class Source:
    name: str
    whole_frames: FrameSource
    """Before cropping and scaling."""
    options: Options
    rate: Fraction = DEFAULT_RATE
    """Before the step."""
    files: Sequence[Location] = ()
    folder: SequenceFolder | None = None

    @property
    def whole_shape(self) -> Shape:
        return frame_shape(self.whole_frames)

    def frames(self) -> FrameSource:
        return Reframed(self.whole_frames, self.options.crop, self.options.scale)

    def labelled_frames(self) -> LabelledFrames:
        return self.folder.labelled_frames() if self.folder else []


@contextmanager
def open_source(video: VideoInput, options: Options, budget: Budget) -> Iterator[Source]:
    with ExitStack() as cleanup:
        video = [video] if isinstance(video, str | os.PathLike) else video
        if isinstance(video, list | tuple) and video and all(isinstance(v, str | os.PathLike) for v in video):
            yield _stored([_locate(os.fspath(path), cleanup) for path in video], options, budget)
        else:
            yield Source(SOURCE, _given(video, options, budget, cleanup), options)


def _chosen(options: Options) -> slice:
    """Of frames that carry no times."""
    if options.fps is None and (options.start or options.end < math.inf):
        raise SettingsError("start and end are times, and these frames have none: give their rate with fps")
    first, stop = (
        math.ceil(round(time * (options.fps or 1), 6)) if time < math.inf else None
        for time in (options.start, options.end)
    )
    return slice(first, stop, options.step)


def _locate(text: str, cleanup: ExitStack) -> Location:
    if not text:
        raise VideoError("the video's path is empty")
    location = Location.parse(text)
    if text.startswith(("http://", "https://")):
        return _download(location, cleanup.enter_context(TemporaryDirectory()))
    if not location.exists():
        raise VideoError(f"{location} does not exist")
    return location


def _stored(places: Sequence[Location], options: Options, budget: Budget) -> Source:
    name = str(places[0]) + f" and {len(places) - 1} more" * bool(places[1:])
    if not places[1:] and places[0].is_folder():
        folder = SequenceFolder(places[0].parent if places[0].name == INPUT else places[0])
        return replace(_pictures(name, folder.frames(), options), folder=folder)
    if all(map(is_image, places)):
        frames = FrameFiles(name, places, options.accept_truncated)
        if not places[1:] and places[0].suffix not in HEIF_SUFFIXES and frames.estimate_length() == 1:
            raise VideoError(f"{name} is a single picture: give a video, several pictures, or their folder")
        return _pictures(name, frames, options)
    for place in places:
        if is_image(place) or place.is_folder():
            kind = "a picture among videos" if is_image(place) else "a folder"
            raise VideoError(f"{place} is {kind}: only video files can be joined, or only pictures")
    if options.fps:
        raise SettingsError(f"fps is for frames without times, and {places[0]} has its own")
    threads = min(budget.threads, MAX_DECODING_THREADS)
    files = [VideoFile(place, options.accept_truncated, threads=threads) for place in places]
    video: FrameSource = (
        Joined.between(files, options.start, options.end, options.step)
        if files[1:]
        else replace(files[0], start=options.start, end=options.end, step=options.step)
    )
    return Source(name, video, options, files[0].rate(), places)


def _pictures(name: str, frames: FrameFiles, options: Options) -> Source:
    chosen = replace(frames, chosen=_chosen(options), accept_truncated=options.accept_truncated)
    return Source(name, chosen, options, Fraction(options.fps or DEFAULT_RATE), frames.files)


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


def _given(video: Array | Iterable[Any], options: Options, budget: Budget, cleanup: ExitStack) -> FrameSource:
    chosen = _chosen(options)
    if isinstance(video, np.ndarray) and (video.ndim < 3 or (video.ndim == 3 and video.shape[2] in (3, 4))):
        raise VideoError(f"an array of shape {video.shape} is not a video: give (frames, height, width, 3)")
    if isinstance(video, list | tuple | np.ndarray):
        return IndexedFrames(video[chosen])
    if not isinstance(video, Iterable):
        raise VideoError(
            f"a video is a path, a URL, an array or an iterable of frames, not {type(video).__name__}"
        )
    frames = rgb_frames(islice(video, chosen.start, chosen.stop, chosen.step))
    first = next(frames)
    frames = chain([first], frames)
    method = options.method
    if isinstance(method, LabgenPSettings | SemanticSettings) and first.dtype == np.uint8:
        samples = method.s or DEFAULT_S
        if (
            samples + VERY_SHORT
        ) * ONE_PASS_BYTES_PER_SAMPLE * first.size / 3 < budget.size - ONE_PASS_SPARE_BYTES:
            head = list(islice(frames, VERY_SHORT + 1))
            frames = chain(head, frames)
            if not any(map(is_blank, head)):  # or else only the whole video can tell what they are
                return OnePass(frames, VERY_SHORT + 1)
    spool = cleanup.enter_context(Spool())
    for frame in frames:
        spool.append(frame)
    return IndexedFrames(spool)
