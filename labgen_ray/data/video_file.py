"""Video files, decoded by FFmpeg. A file that is cut short is an error, never a shorter video."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer

from labgen_ray.arrays import Image
from labgen_ray.data.storage import Location
from labgen_ray.errors import VideoError
from labgen_ray.frames import of_one_size

VIDEO_SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".flv", ".gif", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg"),
    *(".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv", ".y4m"),
}
END_SLACK_SECONDS = 0.5
"""How far before its declared end a whole file may stop: the last packet does not always say its length."""


def is_video(file: Location) -> bool:
    return file.suffix in VIDEO_SUFFIXES


@dataclass(frozen=True)
class VideoFile:
    file: Location

    def __iter__(self) -> Iterator[Image]:
        named = ((f"frame {t} of {self.file}", frame) for t, frame in enumerate(self._decode()))
        return of_one_size(named, str(self.file))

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

    def _decode(self) -> Iterator[Image]:
        with self._open() as (container, stream):
            converter = av.video.reformatter.VideoReformatter()
            reached = Fraction(0)
            for packet in container.demux():
                if packet.pts is not None and packet.time_base is not None:
                    reached = max(reached, (packet.pts + (packet.duration or 0)) * packet.time_base)
                if packet.stream.index != stream.index:
                    continue
                if packet.is_corrupt:
                    raise VideoError(f"{self.file} is cut short or damaged at {float(reached):.1f} s")
                for frame in stream.decode(packet):
                    yield _upright_rgb(frame, converter)
            declared = _declared_seconds(container)
            if reached < declared - END_SLACK_SECONDS:
                raise VideoError(
                    f"{self.file} is cut short: it ends at {float(reached):.1f} of {declared:.1f} s"
                )


def _declared_seconds(container: InputContainer) -> float:
    """The length that the header promises, or 0 for formats where FFmpeg only guesses one."""
    is_declared = {"matroska", "mp4"} & set(container.format.name.split(","))
    return (container.duration or 0) / av.time_base if is_declared else 0


def _upright_rgb(frame: av.VideoFrame, converter: av.video.reformatter.VideoReformatter) -> Image:
    pixels = converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
