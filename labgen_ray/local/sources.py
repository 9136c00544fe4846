"""Whatever a caller gives as a video, as frames that the methods can read."""

import math
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias
from urllib.parse import unquote, urlsplit

import numpy as np

from labgen_ray.arrays import Array, Shape
from labgen_ray.background.semantic import DEFAULT_S
from labgen_ray.data.demuxer import DEFAULT_RATE
from labgen_ray.data.footage import INPUT, SequenceFolder
from labgen_ray.data.given_frames import SOURCE, IndexedFrames, OnePass, rgb_frames
from labgen_ray.data.images import is_image
from labgen_ray.data.joined import Joined
from labgen_ray.data.labels import frame_number
from labgen_ray.data.reframed import Reframed
from labgen_ray.data.storage import Location
from labgen_ray.data.video_file import VideoFile
from labgen_ray.errors import SettingsError, VideoError
from labgen_ray.frames import VERY_SHORT, FrameSource, LabelledFrames, frame_shape
from labgen_ray.local.machine import Budget
from labgen_ray.local.options import Options
from labgen_ray.settings import LabgenPSettings, SemanticSettings
from labgen_ray.spool import Spool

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
    numbers: Iterable[int] = ()
    """Of the frames, as CDnet would number them."""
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
        if isinstance(video, str | os.PathLike):
            yield _stored(os.fspath(video), options, budget, cleanup)
        elif (
            isinstance(video, list | tuple) and video and all(isinstance(v, str | os.PathLike) for v in video)
        ):
            yield _several([os.fspath(path) for path in video], options, budget, cleanup)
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


def _stored(text: str, options: Options, budget: Budget, cleanup: ExitStack) -> Source:
    if not text:
        raise VideoError("the video's path is empty")
    try:
        location = Location.parse(text)
        if text.startswith(("http://", "https://")):
            location = _download(location, cleanup.enter_context(TemporaryDirectory()))
        is_folder, exists = location.is_folder(), location.exists()
    except Exception as error:  # each filesystem has its own errors
        cause = (
            "it is not there, or the server cannot be reached" if type(error) is FileNotFoundError else error
        )
        raise VideoError(f"cannot open {text}: {cause}") from error
    if not exists:
        raise VideoError(f"{location} does not exist")
    if is_folder:
        folder = SequenceFolder(location.parent if location.name == INPUT else location)
        frames, chosen = folder.frames(), _chosen(options)
        numbers = [frame_number(file.stem) for file in frames.files]
        distinct = [number for number in dict.fromkeys(numbers) if number is not None]
        numbered = distinct if len(distinct) == len(numbers) else range(1, len(numbers) + 1)
        rate = Fraction(options.fps or DEFAULT_RATE)
        return Source(
            str(location),
            replace(frames, files=frames.files[chosen]),
            options,
            rate,
            numbered[chosen],
            folder,
        )
    if is_image(location):
        raise VideoError(f"{location} is a single picture: give a video, or the folder of its frames")
    if options.fps:
        raise SettingsError(f"fps is for frames without times, and {location} has its own")
    file = VideoFile(
        location,
        options.accept_truncated,
        options.start,
        options.end,
        options.step,
        min(budget.threads, MAX_DECODING_THREADS),
    )
    rate = file.rate()
    return Source(
        str(location), file, options, rate, count(1 + math.ceil(round(options.start * rate, 6)), options.step)
    )


def _several(texts: Sequence[str], options: Options, budget: Budget, cleanup: ExitStack) -> Source:
    if len(texts) == 1:
        return _stored(texts[0], options, budget, cleanup)
    sources = [_stored(text, options, budget, cleanup) for text in texts]
    files = []
    for source in sources:
        if not isinstance(source.whole_frames, VideoFile):
            raise VideoError(f"{source.name} is a folder: only video files can be joined")
        files.append(replace(source.whole_frames, start=0, end=math.inf, step=1))
    joined = Joined.between(files, options.start, options.end, options.step)
    return replace(sources[0], name=", ".join(texts), whole_frames=joined)


def _download(url: Location, folder: str) -> Location:
    """Many web servers cannot seek."""
    copy = Path(folder, Path(unquote(urlsplit(url.path).path)).name or "video")
    with url.filesystem.open(url.path, "rb", block_size=0) as remote, copy.open("wb") as local:
        shutil.copyfileobj(remote, local)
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
            return OnePass(frames, VERY_SHORT + 1)
    spool = cleanup.enter_context(Spool())
    for frame in frames:
        spool.append(frame)
    return IndexedFrames(spool)
