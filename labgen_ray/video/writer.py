"""Write frames as a video file, which appears only once it is whole."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain

import av
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace

from labgen_ray.core.frames import Shot
from labgen_ray.errors import StorageError, VideoError
from labgen_ray.storage.location import Location

LOSSLESS_FORMATS = {".avi": "avi", ".mkv": "matroska"}
VIDEO_FORMATS = LOSSLESS_FORMATS | {".mov": "mov", ".mp4": "mp4"}
_BT601 = 6
TICK = Fraction(1, 90_000)


def write_video(file: Location, shots: Iterable[Shot], rate: Fraction) -> None:
    """RGB or grey frames, as lossless FFV1, or as H.264 for players. Those that have times keep them."""
    remaining = iter(shots)
    if (first := next(remaining, None)) is None:
        raise VideoError(f"there are too few frames for {file}: a frame difference needs at least two")
    # By path: errors in a Python file's callbacks would be printed with their tracebacks.
    with file.writing() as path:
        try:
            with av.open(f"file:{path}", "w", VIDEO_FORMATS[file.suffix]) as container:
                _encode(container, file.suffix, first, remaining, rate.limit_denominator(1001))
        except av.FFmpegError as error:
            raise StorageError(f"cannot write to {file}: {error.strerror}") from error


def _encode(
    container: OutputContainer, suffix: str, first: Shot, others: Iterable[Shot], rate: Fraction
) -> None:
    (height, width), is_grey = first.shape[:2], first.pixels.ndim == 2
    # An AVI's only clock is its frame rate. It fills a longer wait with empty frames.
    tick = 1 / rate if suffix == ".avi" else TICK
    if lossless := suffix in LOSSLESS_FORMATS:
        stream = container.add_stream("ffv1", rate)
        stream.codec_context.pix_fmt = "gray" if is_grey else "bgr0"
    else:
        # With B-frames, an MP4 whose times are uneven declares too short a length.
        stream = container.add_stream("libx264", rate, {"crf": "16", "preset": "veryfast", "bf": "0"})
        stream.codec_context.pix_fmt = "yuv444p" if height % 2 or width % 2 else "yuv420p"
        stream.codec_context.colorspace = _BT601
    codec = stream.codec_context
    codec.height, codec.width = height, width
    stream.time_base = codec.time_base = tick

    def store(frame: av.VideoFrame | None) -> None:
        for packet in stream.encode(frame):
            packet.duration = max(1, round(1 / rate / tick))
            container.mux(packet)

    stamp = -1
    for index, shot in enumerate(chain([first], others)):
        frame = av.VideoFrame.from_ndarray(shot.pixels, format="gray" if is_grey else "rgb24")
        if not lossless:
            frame = frame.reformat(
                format=codec.pix_fmt, dst_colorspace=Colorspace.ITU601, dst_color_range=ColorRange.MPEG
            )
        stamp = max(stamp + 1, round((index / rate if shot.time is None else shot.time) / tick))
        frame.pts, frame.time_base = stamp, tick
        store(frame)
    store(None)
