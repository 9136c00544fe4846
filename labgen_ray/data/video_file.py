"""Video files as upright 8-bit RGB. Unless told otherwise, a cut file is an error, not a shorter video."""

import math
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import dropwhile, islice, takewhile

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from labgen_ray.arrays import Image
from labgen_ray.data.demuxer import STRIDE, Demuxer, open_video
from labgen_ray.data.depth import DEPTH_FRAMES, bits_in_use, to_eight_bits
from labgen_ray.data.hdr import HLG, PQ, tone_map
from labgen_ray.data.storage import Location
from labgen_ray.errors import VideoError
from labgen_ray.frames import evenly_spaced, of_one_size
from labgen_ray.hosts import read_ahead

VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".flv", ".gif", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg"),
    *(".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv", ".y4m"),
}
READ_AHEAD = 4


def is_video(file: Location) -> bool:
    return file.suffix in VIDEO_SUFFIXES


@dataclass(frozen=True)
class VideoFile:
    """Every `step`-th frame from `start` seconds up to, but without, `end`."""

    file: Location
    accept_truncated: bool = False
    start: float = 0
    end: float = math.inf
    step: int = 1
    threads: int = 1

    def __iter__(self) -> Iterator[Image]:
        return self._pictures(read_ahead(self._frames(), READ_AHEAD) if self.threads > 1 else self._frames())

    def sample(self, count: int) -> Iterator[Image]:
        """Evenly spaced frames of a short file; of a long one, frames at or just after key frames."""
        return self._pictures(self._sample(count))

    def estimate_length(self) -> int:
        with self._open() as video:
            whole = video.stream.frames or video.duration * video.rate
            return math.ceil(max(0, min(whole, self.end * video.rate) - self.start * video.rate) / self.step)

    def duration(self) -> float:
        """Of the whole file. A cut one fails here."""
        with self._open() as video:
            return (
                video.find_end()
                if video.has_times
                else float(VideoFile(self.file, self.accept_truncated).length / video.rate)
            )

    def rate(self) -> Fraction:
        """The file's mean frames per second."""
        with self._open() as video:
            return video.rate

    def _open(self) -> AbstractContextManager[Demuxer]:
        return open_video(self.file, self.accept_truncated)

    def _frames(self) -> Iterator[av.VideoFrame]:
        with self._open() as video:
            video.stream.thread_type, video.stream.thread_count = "AUTO", self.threads
            timed = video.frames()
            if self.start:
                with self._open() as scout:
                    entry = scout.entry_for(self.start)
                if entry is not None:
                    video.seek(entry)
                timed = dropwhile(lambda pair: pair[0] < self.start, timed)
            for _, frame in islice(takewhile(lambda pair: pair[0] < self.end, timed), 0, None, self.step):
                yield frame

    def _sample(self, count: int) -> Iterator[av.VideoFrame]:
        many = count * STRIDE
        if self.estimate_length() > many and self._seekable_span * self.rate() > many * self.step:
            with self._open() as video:
                yield from video.seek_through(self.start, self.start + self._seekable_span, count)
        else:
            wanted = set(evenly_spaced(self.length, count))
            yield from (frame for t, frame in enumerate(self._frames()) if t in wanted)

    @cached_property
    def _seekable_span(self) -> float:
        """The seconds from `start` to the true end, or 0 if seeking would not reach their last quarter."""
        with self._open() as video:
            if not video.has_times:
                return 0
            ends_early = self.end < video.duration and not self.accept_truncated
            span = (self.end if ends_early else min(self.end, video.find_end())) - self.start
            return 0 if span <= 0 or video.key_frame_from(self.start + span * 3 / 4) is None else span

    @cached_property
    def length(self) -> int:
        """Exact, at the cost of reading the whole file."""
        if self.start or self.end < math.inf:
            return sum(1 for _ in self._frames())
        with self._open() as video:
            return math.ceil(sum(not packet.is_discard for packet in video.packets()) / self.step)

    @cached_property
    def _bits(self) -> int:
        return bits_in_use(frame.to_ndarray(format="rgb48le") for frame in self._sample(DEPTH_FRAMES))

    def _pictures(self, frames: Iterable[av.VideoFrame]) -> Iterator[Image]:
        converter, name = VideoReformatter(), str(self.file)
        named = ((f"the frame at {f.time or 0:.1f} s of {name}", self._convert(f, converter)) for f in frames)
        if self.start or self.end < math.inf:
            name += f", from {self.start:g} s to {self.end:g} s,"
        return of_one_size(named, name)

    def _convert(self, frame: av.VideoFrame, converter: VideoReformatter) -> Image:
        def converted(layout: str) -> Image:
            try:
                return converter.reformat(frame, format=layout, threads=1).to_ndarray()
            except av.FFmpegError as error:
                raise VideoError(f"{self.file} has colours that cannot be converted: {error}") from error

        layout = frame.format
        if frame.color_trc in (PQ, HLG):
            pixels = tone_map(converted("rgb48le"), frame.color_trc)
        elif layout.components[0].bits == 16 and (layout.is_rgb or layout.name.startswith("gray")):
            pixels = to_eight_bits(converted("rgb48le"), self._bits)
        else:
            pixels = converted("rgb24")
        return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
