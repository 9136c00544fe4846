"""A drawn street with a known background and motion labels, for trying things without any data."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from uuid import uuid4

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.frames import FrameSource, LabelledFrames, evenly_spaced
from labgen_ray.datasets.video import Video
from labgen_ray.storage.location import Location
from labgen_ray.video.opened import OpenVideo
from labgen_ray.video.opening import open_video
from labgen_ray.video.writer import write_video

HEIGHT, WIDTH, LENGTH = 144, 192, 160
SKIN, DARK = (232, 190, 160), (28, 28, 36)


class DemoScene(FrameSource):
    """Cars pass, and a walker waits for more than half of the video, which defeats a plain median."""

    def truths(self) -> list[Image]:
        return [_street().copy()]

    def __len__(self) -> int:
        return LENGTH

    def estimate_length(self) -> int:
        return LENGTH

    def __iter__(self) -> Iterator[Image]:
        return (self[t][0] for t in range(LENGTH))

    def sample(self, count: int) -> Iterator[Image]:
        return (self[t][0] for t in evenly_spaced(LENGTH, count))

    def __getitem__(self, t: int) -> tuple[Image, Plane]:
        frame = _street().copy()
        _draw_walker(frame, min(3 * t, 70) + 3 * max(0, t - 108) - 10, t)
        _draw_car(frame, WIDTH + 20 - 5 * t % 330, 126, (200, 40, 40))
        _draw_car(frame, 7 * t % 420 - 80, 140, (240, 200, 40))
        labels = (frame != _street()).any(axis=2).astype(np.uint8)
        noise = np.random.default_rng(t).normal(0, 1.5, frame.shape)
        return (frame + noise).round().clip(0, 255).astype(np.uint8), labels


@dataclass(frozen=True)
class DemoVideo(Video):
    """The scene, encoded and read back, so that the demo shows whether this machine can read video."""

    def frames(self) -> OpenVideo:
        return open_video(_recording(), self.reading, setup=self.setup)

    def labelled_frames(self) -> LabelledFrames:
        return DemoScene()

    def truths(self) -> list[Image]:
        return DemoScene().truths()

    def stamp(self) -> str:
        return repr(self.reading)


DEMO = DemoVideo("demo", "", "street", Location.parse("memory://labgen-demo"), is_folder=False)


@cache
def _recording() -> Location:
    """In this process's memory: workers may share no disk."""
    file = DEMO.place / f"{uuid4().hex}/street.mkv"
    write_video(file, DemoScene().shots(), Fraction(25))
    return file


@cache
def _street() -> Image:
    random = np.random.default_rng(0)
    street = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    street[:] = np.linspace((120, 170, 230), (235, 240, 245), HEIGHT)[:, None]
    for left in range(0, WIDTH, 32):
        top, wall = int(random.integers(12, 44)), random.integers(130, 200, 3).tolist()
        cv2.rectangle(street, (left, top), (left + 29, 92), wall, cv2.FILLED)
        for y in range(top + 6, 80, 13):
            for x in (left + 5, left + 18):
                cv2.rectangle(street, (x, y), (x + 6, y + 7), (70, 90, 120), cv2.FILLED)
    street[92:108], street[108:] = (185, 180, 170), (88, 88, 94)
    for left in range(4, WIDTH, 28):
        street[125:127, left : left + 14] = 230
    return street


def _draw_walker(frame: Image, x: int, t: int) -> None:
    swing = round(5 * np.sin(t / 1.5))
    for side in (-1, 1):
        cv2.line(frame, (x + 2 * side, 82), (x + side * (3 + abs(swing) // 2), 103), (30, 40, 90), 4)
        cv2.line(frame, (x + 7 * side, 62), (x + 10 * side + swing // 2, 80), SKIN, 3)
    cv2.rectangle(frame, (x - 6, 59), (x + 6, 83), (20, 130, 70), cv2.FILLED)
    cv2.circle(frame, (x, 50), 7, DARK, cv2.FILLED)
    cv2.circle(frame, (x, 53), 5, SKIN, cv2.FILLED)


def _draw_car(frame: Image, x: int, ground: int, paint: tuple[int, int, int]) -> None:
    cv2.rectangle(frame, (x, ground - 15), (x + 52, ground - 5), paint, cv2.FILLED)
    cv2.rectangle(frame, (x + 12, ground - 24), (x + 40, ground - 15), paint, cv2.FILLED)
    cv2.rectangle(frame, (x + 15, ground - 22), (x + 37, ground - 16), (190, 220, 240), cv2.FILLED)
    for wheel in (x + 11, x + 41):
        cv2.circle(frame, (wheel, ground - 4), 5, DARK, cv2.FILLED)
