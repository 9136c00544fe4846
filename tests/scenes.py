"""The demo street, made harder."""

import zlib

import cv2
import numpy as np

from labgen_ray.core.frames import evenly_spaced
from labgen_ray.datasets.demo import DemoScene
from tests.files import save_frames

(STREET,) = DemoScene().truths()


def street_frames(count):
    return [DemoScene()[t][0] for t in evenly_spaced(len(DemoScene()), count)]


def shifted(frame, shift):
    move = np.array([[1, 0, shift[0]], [0, 1, shift[1]]], float)
    size = frame.shape[1::-1]
    return cv2.warpAffine(frame, move, size, flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)


def dimmed(frame):
    return (frame * np.array([0.55, 0.5, 0.45]) + 0.5).astype(np.uint8)


def with_box(frame, x):
    """A red square of side 30, from row 60."""
    boxed = frame.copy()
    boxed[60:90, x : x + 30] = (200, 20, 20)
    return boxed


def error(a, b):
    return np.abs(a.astype(int) - b).mean()


def save_demo(folder, times):
    pairs = [DemoScene()[t] for t in times]
    save_frames(folder / "input", [frame for frame, _ in pairs])
    save_frames(folder / "groundtruth", [255 * labels for _, labels in pairs], "gt{:06d}.png")


def woven(count=24, height=37, width=53):
    """A textured scene with a flicker, which a square crosses. In whole numbers, so the same everywhere."""
    t, y, x, channel = np.ogrid[:count, :height, :width, :3]
    scene = 40 + (x * (3 + 2 * channel) + y * (7 - 3 * channel) + x * y // 9) % 150
    flicker = (t * t * (channel + 2) + (x // 4) * t * (5 - channel) + (y // 3) * (t + 7 * channel)) % 23
    square = (abs(x - 2 * t) < 6) & (abs(y - 10 - t // 2) < 7)
    return np.where(square, 250 - 100 * channel, scene + flicker).astype(np.uint8)


def checksum(picture):
    return zlib.crc32(np.ascontiguousarray(picture))
