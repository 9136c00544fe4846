"""Small videos and datasets on disk."""

import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from labgen_ray.storage.location import Location


def at(path):
    return Location.parse(str(path))


def noise(count=6, height=32, width=48, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, height, width, 3), np.uint8)


def save_image(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    _, content = cv2.imencode(path.suffix.lower(), image[..., ::-1] if image.ndim == 3 else image)
    path.write_bytes(content.tobytes())


def save_frames(folder, frames, name="in{:06d}.png", first=0):
    for number, frame in enumerate(frames, first):
        save_image(folder / name.format(number), frame)


def save_video(path, frames, codec="ffv1", pixels="bgr0", options=None, stream_options=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate=10, options=stream_options or {})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pixels
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def link(path, target):
    if sys.platform == "win32":
        pytest.skip("Windows makes links only for administrators")
    Path(path).symlink_to(target)
