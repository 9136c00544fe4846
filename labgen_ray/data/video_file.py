"""Video files, decoded by FFmpeg. A file that is cut short is an error, never a shorter video."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from labgen_ray.arrays import Image
from labgen_ray.data.storage import Location
from labgen_ray.errors import VideoError
from labgen_ray.frames import evenly_spaced, of_one_size

VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".flv", ".gif", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg"),
    *(".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv", ".y4m"),
}
END_SLACK_SECONDS = 0.5
"""How far before its declared end a whole file may stop: the last packet does not always say its length."""
STRIDE = 8
"""Frames decoded per sample of a long video, where several samples follow one key frame."""
MAX_EARLINESS = 1 / 32
"""The share of the video by which a sample may come before its turn, to be near a key frame."""


def is_video(file: Location) -> bool:
    return file.suffix in VIDEO_SUFFIXES


@dataclass(frozen=True)
class VideoFile:
    file: Location

    def __iter__(self) -> Iterator[Image]:
        with self._open() as (container, stream):
            yield from self._pictures(self._decode(container, stream))

    def sample(self, count: int) -> Iterator[Image]:
        """Evenly spaced frames of a short file; of a long one, frames at or just after key frames."""
        with self._open() as (container, stream):
            if self.estimate_length() > count * STRIDE and self._can_seek(container, stream):
                yield from self._pictures(self._seek_through(container, stream, count))
                return
        with self._open() as (container, stream):
            length = sum(
                bool(packet.size) and not packet.is_discard for packet in self._packets(container, stream)
            )
        wanted = set(evenly_spaced(length, count))
        with self._open() as (container, stream):
            yield from self._pictures(f for t, f in enumerate(self._decode(container, stream)) if t in wanted)

    def estimate_length(self) -> int:
        with self._open() as (container, stream):
            seconds = (container.duration or 0) / av.time_base
            return stream.frames or round(seconds * (stream.guessed_rate or 0))

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        try:
            # A file object keeps FFmpeg from reading the name as a URL; the empty whitelist keeps a
            # playlist that poses as a video from opening anything else.
            with (
                self.file.open() as file,
                av.open(file, "r", options={"protocol_whitelist": "none"}) as container,
            ):
                stream = container.streams.best("video")
                if not isinstance(stream, av.VideoStream):
                    raise VideoError(f"{self.file} has no video track")
                yield container, stream
        except (av.FFmpegError, OSError) as error:
            raise VideoError(f"{self.file} is not a readable video: {error.strerror or error}") from error

    def _packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator["av.Packet[Any]"]:
        """The video's packets from here on, checked for damage and for an early end."""
        reached = Fraction(0)
        for packet in container.demux():
            if packet.pts is not None and packet.time_base is not None:
                reached = max(reached, (packet.pts + (packet.duration or 0)) * packet.time_base)
            if packet.stream.index == stream.index:
                if packet.is_corrupt:
                    raise VideoError(f"{self.file} is cut short or damaged at {float(reached):.1f} s")
                yield packet
        if reached < (declared := _declared_seconds(container)) - END_SLACK_SECONDS:
            raise VideoError(f"{self.file} is cut short: it ends before its declared {declared:.1f} s")

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        for packet in self._packets(container, stream):
            yield from stream.decode(packet)

    def _can_seek(self, container: InputContainer, stream: av.VideoStream) -> bool:
        """A stream without an index seeks to any packet, and decoding only resumes at a later key frame."""
        if not container.duration or stream.start_time is None:
            return False
        container.seek(stream.start_time + _span(container, stream) * 3 // 4, stream=stream)
        return any(packet.is_keyframe for packet in self._packets(container, stream))

    def _seek_through(
        self, container: InputContainer, stream: av.VideoStream, count: int
    ) -> Iterator[av.VideoFrame]:
        start = stream.start_time or 0
        span = _span(container, stream)

        def key_frame_before(time: int) -> int | None:
            container.seek(time, stream=stream)
            return next(self._packets(container, stream)).pos

        container.seek(start + span, stream=stream)
        for _ in self._packets(container, stream):
            pass  # a cut file fails here

        targets = [start + span * index // count for index in range(count)]
        latest = start - 1
        for group in [list(group) for _, group in groupby(targets, key_frame_before)]:
            container.seek(group[0], stream=stream)
            skipped = STRIDE
            for frame in self._decode(container, stream):
                time = latest + 1 if frame.pts is None else frame.pts
                skipped += 1
                if (
                    time > latest
                    and time >= group[0] - span * MAX_EARLINESS
                    and (skipped >= STRIDE or time >= group[0])
                ):
                    yield frame
                    latest, skipped = time, 0
                    del group[0]
                    if not group:
                        break

    def _pictures(self, frames: Iterable[av.VideoFrame]) -> Iterator[Image]:
        converter = av.video.reformatter.VideoReformatter()
        named = (
            (f"the frame at {f.time or 0:.1f} s of {self.file}", _upright_rgb(f, converter)) for f in frames
        )
        return of_one_size(named, str(self.file))


def _span(container: InputContainer, stream: av.VideoStream) -> int:
    return stream.duration or int((container.duration or 0) / av.time_base / (stream.time_base or 1))


def _declared_seconds(container: InputContainer) -> float:
    """The length that the header promises, or 0 for formats where FFmpeg only guesses one."""
    is_declared = {"matroska", "mp4"} & set(container.format.name.split(","))
    return (container.duration or 0) / av.time_base if is_declared else 0


def _upright_rgb(frame: av.VideoFrame, converter: av.video.reformatter.VideoReformatter) -> Image:
    pixels = converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
