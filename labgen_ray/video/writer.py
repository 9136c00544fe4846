"""Write frames as a video file, which appears only once it is whole."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction

import av
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from labgen_ray.core.frames import Shot
from labgen_ray.errors import StorageError, VideoError
from labgen_ray.storage.location import Location

LOSSLESS_FORMATS = {".avi": "avi", ".mkv": "matroska"}
VIDEO_FORMATS = LOSSLESS_FORMATS | {".mov": "mov", ".mp4": "mp4"}
ALPHA_FORMATS = (*LOSSLESS_FORMATS, ".mov")
_BT601 = 6
TICK = Fraction(1, 90_000)


def write_video(file: Location, shots: Iterable[Shot], rate: Fraction) -> None:
    with video_writer(file, rate) as add:
        for shot in shots:
            add(shot)


@contextmanager
def video_writer(file: Location, rate: Fraction) -> Iterator[Callable[[Shot], None]]:
    """Takes grey, RGB or RGBA frames: lossless, or as H.264 for players. Those that have times keep them."""
    # By path: errors in a Python file's callbacks would be printed with their tracebacks.
    with file.writing() as path:
        try:
            with av.open(f"file:{path}", "w", VIDEO_FORMATS[file.suffix]) as container:
                encoder = _Encoder(container, file.suffix, rate.limit_denominator(1001))
                yield encoder.add
                if not encoder.count:
                    raise VideoError(
                        f"there are too few frames for {file}: a frame difference needs at least two"
                    )
                encoder.store(None)
        except av.FFmpegError as error:
            raise StorageError(f"cannot write to {file}: {error.strerror}") from error


class _Encoder:
    def __init__(self, container: OutputContainer, suffix: str, rate: Fraction) -> None:
        self._container, self._suffix, self._rate = container, suffix, rate
        # An AVI's only clock is its frame rate. It fills a longer wait with empty frames.
        self._tick = 1 / rate if suffix == ".avi" else TICK
        self.count, self._stamp, self._converter = 0, -1, VideoReformatter()

    def add(self, shot: Shot) -> None:
        layout = {(): "gray", (3,): "rgb24", (4,): "rgba"}[shot.shape[2:]]
        if not self.count:
            self._stream = self._new_stream(layout, *shot.shape[:2])
        frame, codec = av.VideoFrame.from_ndarray(shot.pixels, format=layout), self._stream.codec_context
        if codec.name == "libx264":
            frame = self._converter.reformat(
                frame,
                threads=1,
                format=codec.pix_fmt,
                dst_colorspace=Colorspace.ITU601,
                dst_color_range=ColorRange.MPEG,
            )
        time = self.count / self._rate if shot.time is None else shot.time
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
            stream = self._container.add_stream("qtrle", self._rate)
            stream.codec_context.pix_fmt = "argb"
        else:
            # With B-frames, an MP4 whose times are uneven declares too short a length.
            stream = self._container.add_stream(
                "libx264", self._rate, {"crf": "16", "preset": "veryfast", "bf": "0"}
            )
            stream.codec_context.pix_fmt = "yuv444p" if height % 2 or width % 2 else "yuv420p"
            stream.codec_context.colorspace = _BT601
        stream.codec_context.height, stream.codec_context.width = height, width
        stream.time_base = stream.codec_context.time_base = self._tick
        return stream
