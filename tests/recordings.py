"""Video files as recorders and phones leave them, of one drawn scene."""

import struct
from fractions import Fraction

import av
import cv2
import numpy as np

RATE = 25
SCENE = cv2.resize(
    np.random.default_rng(3).integers(40, 216, (6, 8, 3), np.uint8), (160, 120), interpolation=cv2.INTER_CUBIC
)


def crossing(count, parked=False):
    """A square crosses the scene; a blue car may be parked in it."""
    frames = np.array([SCENE] * count)
    for t, frame in enumerate(frames):
        frame[85:100, t * 7 % 145 :][:, :15] = 250, 20, 20
    if parked:
        frames[:, 20:45, 30:65] = 20, 20, 250
    return frames


def has_car(frame):
    return bool(frame[32, 48, 2] > 230 and frame[32, 48, 0] < 40)


def worst_error(picture):
    assert picture.shape == SCENE.shape
    return np.abs(picture.astype(int) - SCENE).max()


def record(path, frames, stamps=None, codec="libx264", pixels="yuv420p", form=None, **options):
    """`stamps` count frames' lengths."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if codec.startswith("libx26"):
        options = {"crf": "12", "g": "25", "preset": "veryfast"} | options
    if codec == "libx265":
        options["x265-params"] = "log-level=none"
    with av.open(str(path), "w", form) as container:
        stream = container.add_stream(codec, RATE, options)
        encoder = stream.codec_context
        (encoder.height, encoder.width), encoder.pix_fmt = frames[0].shape[:2], pixels
        for stamp, picture in zip(stamps or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def set_matrix(path, a, b, c, d):
    movie = bytearray(path.read_bytes())
    matrix = (*(value << 16 for value in (a, b, 0, c, d, 0, 0, 0)), 1 << 30)
    struct.pack_into(">9i", movie, movie.rindex(b"tkhd") + 44, *matrix)
    path.write_bytes(movie)
    return path


def drop_packets(path, frames):
    """From the middle of these frames of a transport stream, whose frames must fill several packets."""
    with av.open(str(path)) as container:
        starts = [packet.pos for packet in container.demux() if packet.size]
    content = bytearray(path.read_bytes())
    for frame in sorted(frames, reverse=True):
        del content[starts[frame] + 376 : starts[frame] + 564]
    path.write_bytes(content)
    return path


def times_of(path):
    """Of the frames, and of the end."""
    with av.open(str(path)) as container:
        return [
            round(frame.time, 3) for frame in container.decode(video=0)
        ], container.duration / av.time_base
