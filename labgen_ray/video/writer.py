"""Write frames as a video file, which appears only once it is whole."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction

import av
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from labgen_ray.core.frames import DEFAULT_RATE, Shot
from labgen_ray.core.pictures import even
from labgen_ray.errors import StorageError, VideoError
from labgen_ray.storage.delivery import Delivery, delivering
from labgen_ray.storage.location import Location

LOSSLESS_FORMATS = {".avi": "avi", ".mkv": "matroska"}
VIDEO_FORMATS = LOSSLESS_FORMATS | {".mov": "mov", ".mp4": "mp4"}
ALPHA_FORMATS = (*LOSSLESS_FORMATS, ".mov")
H264_BYTES, PRORES_BYTES, LOSSLESS_BYTES = 60, 40, 30
"""That an encoder holds per pixel; the last is also per channel."""
WORKING_BYTES = 4
"""Per pixel and channel, for making one frame."""
_BT601 = 6
TICK = Fraction(1, 90_000)
SLOWEST, FASTEST = Fraction(1, 1000), 1000
"""Frames a second. Containers cannot count beyond these, so such a video plays at the usual rate."""


def writing_bytes(place: Location, pixels: int, channels: int) -> int:
    """To make frames, and to encode them if the place is a video."""
    lossy = (PRORES_BYTES if channels == 4 else H264_BYTES) * (place.suffix in VIDEO_FORMATS)
    encoding = channels * LOSSLESS_BYTES if place.suffix in LOSSLESS_FORMATS else lossy
    return pixels * (WORKING_BYTES * channels + encoding)


def write_video(file: Location, shots: Iterable[Shot], rate: Fraction) -> None:
    with delivering() as delivery, video_writer(file, rate, delivery) as add:
        for shot in shots:
            add(shot)


@contextmanager
def video_writer(file: Location, rate: Fraction, delivery: Delivery) -> Iterator[Callable[[Shot], None]]:
    """Takes grey, RGB or RGBA frames: lossless, or in a form for players. Those that have times keep them."""

    def add(shot: Shot) -> None:
        with _writing(file):
            encoder.add(shot)

    with _writing(
        file
    ):  # by path: errors in a Python file's callbacks would be printed with their tracebacks
        container = av.open(f"file:{delivery.stage(file)}", "w", VIDEO_FORMATS[file.suffix])
    try:
        encoder = _Encoder(container, file.suffix, rate)
        yield add
        if not encoder.count:
            raise VideoError(f"there are too few frames for {file}: a frame difference needs at least two")
        with _writing(file):
            encoder.store(None)
            container.close()
    finally:
        with suppress(av.FFmpegError):  # the first cause is the one to report
            container.close()


@contextmanager
def _writing(file: Location) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise StorageError(f"cannot write to {file}: {error.strerror}") from error


class _Encoder:
    def __init__(self, container: OutputContainer, suffix: str, rate: Fraction) -> None:
        self._container, self._suffix = container, suffix
        self._keeps_times = SLOWEST <= rate <= FASTEST
        self._rate = rate = rate.limit_denominator(1001) if self._keeps_times else DEFAULT_RATE
        # An AVI's only clock is its frame rate. It fills a longer wait with empty frames.
        self._tick = 1 / rate if suffix == ".avi" else TICK
        self.count, self._stamp, self._converter = 0, -1, VideoReformatter()

    def add(self, shot: Shot) -> None:
        layout = {(): "gray", (3,): "rgb24", (4,): "rgba"}[shot.shape[2:]]
        # What players take needs even sides.
        pixels = shot.pixels if self._suffix in LOSSLESS_FORMATS else even(shot.pixels)
        if not self.count:
            self._stream = self._new_stream(layout, *pixels.shape[:2])
        frame, codec = av.VideoFrame.from_ndarray(pixels, format=layout), self._stream.codec_context
        if self._suffix not in LOSSLESS_FORMATS:
            frame = self._converter.reformat(
                frame,
                threads=1,
                format=codec.pix_fmt,
                dst_colorspace=Colorspace.ITU601,
                dst_color_range=ColorRange.MPEG,
            )
        time = shot.time if shot.time is not None and self._keeps_times else self.count / self._rate
        self.count, self._stamp = self.count + 1, max(self._stamp + 1, round(time / self._tick))
        frame.pts, frame.time_base = self._stamp, self._tick
        self.store(frame)

    def store(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = max(1, round(1 / self._rate / self._tick))
            self._container.mux(packet)

    def _new_stream(self, layout: str, height: int, width: int) -> av.VideoStream:
        if self._suffix in LOSSLESS_FORMATS:
            stream = self._container.add_stream("ffv1", self._rate)
            stream.codec_context.pix_fmt = {"gray": "gray", "rgb24": "bgr0", "rgba": "bgra"}[layout]
        elif layout == "rgba":
            stream = self._container.add_stream("prores_aw", self._rate, {"profile": "4"})  # 4444
            stream.codec_context.pix_fmt, stream.codec_context.colorspace = "yuva444p10le", _BT601
        else:
            # With B-frames, an MP4 whose times are uneven declares too short a length.
            stream = self._container.add_stream(
                "libx264", self._rate, {"crf": "16", "preset": "veryfast", "bf": "0"}
            )
            stream.codec_context.pix_fmt = "yuv420p"
            stream.codec_context.colorspace = _BT601
        stream.codec_context.height, stream.codec_context.width = height, width
        stream.time_base = stream.codec_context.time_base = self._tick
        return stream
