"""The demo street, made harder."""

import zlib
from functools import cache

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


@cache
def mosaic(seed=0):
    """600×500, with corners everywhere and no repeats."""
    random, picture = np.random.default_rng(seed), np.full((500, 600, 3), 128, np.uint8)
    for size in np.geomspace(70, 5, 2500):
        box = (
            tuple(random.uniform(0, (600, 500))),
            tuple(size * random.uniform(0.4, 1, 2)),
            random.uniform(0, 90),
        )
        cv2.fillPoly(picture, [np.int32(cv2.boxPoints(box))], random.integers(30, 225, 3).tolist())
    return cv2.GaussianBlur(picture, (0, 0), 0.8)


def seen_from(x, zoom=1):
    """A part of the mosaic as large as the street, with a camera's caption."""
    move = np.array([[zoom, 0, x - 96 * zoom], [0, zoom, 250 - 72 * zoom]], float)
    view = cv2.warpAffine(mosaic(), move, (192, 144), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
    return cv2.putText(view, "Gate 2  2027-01-02 10:00", (2, 9), cv2.FONT_HERSHEY_PLAIN, 0.7, (255,) * 3)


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
