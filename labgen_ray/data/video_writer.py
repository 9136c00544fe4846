"""Write frames as a video file, which appears only once it is whole."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain

import av
from av.video.reformatter import ColorRange, Colorspace

from labgen_ray.arrays import Array
from labgen_ray.data.storage import Location
from labgen_ray.errors import VideoError

LOSSLESS_FORMATS = {".avi": "avi", ".mkv": "matroska"}
VIDEO_FORMATS = LOSSLESS_FORMATS | {".mov": "mov", ".mp4": "mp4"}
_BT601 = 6


def write_video(file: Location, frames: Iterable[Array], rate: Fraction) -> None:
    """RGB or grey frames, as lossless FFV1, or as H.264 for players."""
    remaining = iter(frames)
    if (first := next(remaining, None)) is None:
        raise VideoError(f"there are too few frames for {file}: a frame difference needs at least two")
    height, width = first.shape[:2]
    layout, rate = "gray" if first.ndim == 2 else "rgb24", rate.limit_denominator(1001)
    lossless = file.suffix in LOSSLESS_FORMATS
    with file.writing() as sink, av.open(sink, "w", VIDEO_FORMATS[file.suffix]) as container:
        if lossless:
            stream = container.add_stream("ffv1", rate)
            stream.pix_fmt = "gray" if first.ndim == 2 else "bgr0"
        else:
            stream = container.add_stream("libx264", rate, {"crf": "16", "preset": "veryfast"})
            stream.pix_fmt = "yuv444p" if height % 2 or width % 2 else "yuv420p"
            stream.codec_context.colorspace = _BT601
        stream.height, stream.width = height, width
        for pixels in chain([first], remaining):
            frame = av.VideoFrame.from_ndarray(pixels, format=layout)
            if not lossless:
                frame = frame.reformat(
                    format=stream.pix_fmt, dst_colorspace=Colorspace.ITU601, dst_color_range=ColorRange.MPEG
                )
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
