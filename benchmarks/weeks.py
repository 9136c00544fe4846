"""A camera's week, made from a real clip: daylight, shadows, night mode, noise, and planted faults."""

import math
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image
from labgen_ray.core.pictures import places_of

HOURS, START, SIZE = 7 * 24, 1_780_272_000, (368, 272)
"""It starts at a midnight in UTC."""
FILES, FRAMES, RATE = 3, 8, 2
KINDS = ("bumped", "turned", "zoomed", "out of focus", "covered", "frozen", "left", "left", "left", "taken")


@dataclass(frozen=True)
class Planted:
    kind: str
    hours: range
    amount: float
    box: tuple[int, int, int, int]


class Week:
    def __init__(self, clip: list[Image], things: list[Image], seed: int) -> None:
        """Objects are cut from `things`."""
        self._clip, self._random = clip, np.random.default_rng(seed)
        random, (width, height) = self._random, SIZE
        self._sunny = random.random(7) < 0.6
        self._clouds = np.exp(cv2.GaussianBlur(random.normal(0, 0.25, (HOURS, 1)), (0, 0), 1.5)).ravel()
        self._posts = random.uniform((0.1, 0.2, 8, 40), (0.9, 0.8, 40, 110), (3, 4))
        self._infrared = random.dirichlet((3, 3, 1))
        self._lamp = (
            1.1 - 0.7 * np.square((places_of((height, width)) - np.divide(SIZE, 2)) / SIZE).sum(axis=2) * 2
        )
        starts = 24 + 14 * np.arange(len(KINDS)) + random.integers(0, 3, len(KINDS))
        self.planted = [
            self._plant(kind, start) for kind, start in zip(random.permutation(KINDS), starts, strict=True)
        ]
        self._looks = {one: self._thing(one, things) for one in self.planted}

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for hour in range(HOURS):
            picks = self._random.permutation(len(self._clip))[: FILES * FRAMES]
            if not any(one.kind == "frozen" and hour in one.hours[1:] for one in self.planted):
                frames = [self._frame(self._clip[t], hour) for t in np.sort(picks)]
            if any(one.kind == "frozen" and hour in one.hours for one in self.planted):
                frames = frames[:1] * len(frames)
            for index in range(FILES):
                time = START + 3600 * hour + 1200 * index
                _save(folder / f"{time}.mp4", frames[index * FRAMES :][:FRAMES], time)

    def _plant(self, kind: str, start: int) -> Planted:
        random = self._random
        area, aspect = (
            math.prod(SIZE) * np.exp(random.uniform(*np.log([0.003, 0.05]))),
            random.uniform(0.6, 1.6),
        )
        width, height = math.ceil(math.sqrt(area * aspect)), math.ceil(math.sqrt(area / aspect))
        left, top = random.integers((12, 30), np.subtract(SIZE, (width + 12, height + 30))).tolist()
        ranges = {"bumped": (2, 12), "turned": (1, 4), "zoomed": (0.03, 0.1), "out of focus": (2.5, 4)}
        hours = range(start, start + random.integers(6, 11))
        return Planted(
            str(kind), hours, random.uniform(*ranges.get(kind, (0, 1))), (left, top, width, height)
        )

    def _thing(self, one: Planted, things: list[Image]) -> Image:
        """A part of another scene, or a plain box, that can be told from the ground."""
        left, top, width, height = one.box
        ground = self._clip[0][top : top + height, left : left + width]
        while True:
            x, y = self._random.integers(0, np.subtract(SIZE, (width, height)))
            thing = things[self._random.integers(len(things))][y : y + height, x : x + width]
            thing = thing if one.amount < 0.6 else np.full_like(thing, self._random.integers(20, 235, 3))
            if np.abs(thing.astype(int) - ground).max(axis=2).mean() > 40:
                return thing

    def _frame(self, source: Image, hour: int) -> Image:
        scene, now = source.astype(np.float32), [one for one in self.planted if hour in one.hours]
        for one in self.planted:
            if (one.kind == "left" and one in now) or (one.kind == "taken" and one not in now):
                left, top, width, height = one.box
                scene[top : top + height, left : left + width] = self._looks[one]
        scene, noise = self._lit(scene, hour)
        for one in now:
            scene = _spoilt(scene, one)
        grain = self._random.standard_normal(scene.shape[:2], np.float32)[..., None]
        return (scene + noise * grain).clip(0, 255).astype(np.uint8)

    def _lit(self, scene: Array, hour: int) -> tuple[Array, float]:
        sun = math.sin(math.pi * (hour % 24 - 5.5) / 14)
        if not 6 <= hour % 24 <= 19:
            light = 255 * (scene @ self._infrared.astype(np.float32) / 255) ** 0.8 * 0.6 * self._lamp
            return np.repeat(light[..., None], 3, axis=2).astype(np.float32), 5
        light = (
            np.array([1 + 0.15 * (1 - sun), 1, 1 - 0.2 * (1 - sun)]) * (0.5 + 0.5 * sun) * self._clouds[hour]
        )
        shade = np.zeros(scene.shape[:2], np.float32)
        for x, y, thickness, length in self._posts if self._sunny[hour // 24] else ():
            foot, angle = np.multiply(SIZE, (x, y)), math.pi * (hour % 24 - 5.5) / 14
            tip = foot + length * (1.6 - sun) * np.array([math.cos(angle), math.sin(angle)])
            cv2.line(shade, foot.astype(int).tolist(), tip.astype(int).tolist(), 1, int(thickness))
        dimming = cv2.GaussianBlur(shade, (0, 0), 1.5)[..., None] * sun * np.array([0.5, 0.47, 0.42])
        return (scene * light * (1 - dimming)).astype(np.float32), 4 - 2.5 * sun


def _spoilt(scene: Array, one: Planted) -> Array:
    if one.kind == "out of focus":
        return cv2.GaussianBlur(scene, (0, 0), one.amount)
    if one.kind == "covered":
        return cv2.GaussianBlur(scene, (0, 0), 40) * (0.15 + 0.6 * one.amount)
    if one.kind not in ("bumped", "turned", "zoomed"):
        return scene
    turn, zoom = one.amount * (one.kind == "turned"), 1 + one.amount * (one.kind == "zoomed")
    move = cv2.getRotationMatrix2D((SIZE[0] / 2, SIZE[1] / 2), turn, zoom)
    move[:, 2] += one.amount * (one.kind == "bumped") * np.array([math.cos(one.box[0]), math.sin(one.box[0])])
    return cv2.warpAffine(scene, move, SIZE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _save(file: Path, frames: list[Image], time: int) -> None:
    with av.open(file, "w") as video:
        stream = video.add_stream("libx264", RATE, {"crf": "27", "preset": "veryfast", "threads": "1"})
        stream.width, stream.height = SIZE
        for t, frame in enumerate(frames):
            stamped = cv2.putText(
                frame.copy(), f"Gate {time + t // RATE}", (4, 14), cv2.FONT_HERSHEY_PLAIN, 1, (255,) * 3
            )
            video.mux(stream.encode(av.VideoFrame.from_ndarray(stamped.astype(np.uint8), format="rgb24")))
        video.mux(stream.encode())
