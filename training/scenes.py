"""Seeded videos with a known scene: real cut-outs that walk, wait and crowd on a real background."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from labgen_ray.core.arrays import Array, Image, Shape, shape_of
from labgen_ray.core.frames import VERY_SHORT, FrameSource, evenly_spaced
from labgen_ray.core.pictures import grey
from training.figures import view_of
from training.painting import Sun, log_uniform, paste, recorded, scaled, smooth_noise
from training.stock import Stock
from training.unrest import branches

KINDS = ("passers-by", "crowd", "parked", "freeze", "tiny", "huge")
RARER_KINDS = ("left", "sitter", "twigs")
"""A thing that is put down as the light changes, someone who never leaves, and branches in the wind."""
SHAPE, SHAPE_FOR_TINY = (240, 320), (540, 960)
LENGTHS, MOST_LARGE_FRAMES = (6, 5000), 600
LENS_BLUR, TAKES, GUSTS = 0.5, 32, 61
MARGIN = 0.08
"""Of the width, on each side, for the camera to move into."""


@dataclass(frozen=True)
class Actor:
    sprite: Array
    times: Array
    places: Array
    """It goes straight from one to the next, and is absent before the first time and after the last."""
    fidget: float = 0
    """How far it leans to and fro, in shares of its height."""


class Scene(FrameSource):
    """From the seed follow its length, camera, exposure and compression, and its kind unless given."""

    def __init__(self, stock: Stock, seed: int, kind: str | None = None) -> None:
        random = np.random.default_rng(seed)
        self.kind, self._seed = kind or KINDS[seed % len(KINDS)], seed
        is_tiny = self.kind == "tiny"
        self._shape = SHAPE_FOR_TINY if is_tiny else SHAPE
        length = round(log_uniform(random, LENGTHS[0], MOST_LARGE_FRAMES if is_tiny else LENGTHS[1]))
        self.camera = str(random.choice(["steady", "shaking", "handheld"], p=[0.6, 0.2, 0.2]))
        self._margin = round(MARGIN * self._shape[1])
        stage = self._shape[0] + 2 * self._margin, self._shape[1] + 2 * self._margin
        plate = view_of(stock.plates[random.integers(len(stock.plates))], stage, 0, random)
        self._plate = cv2.GaussianBlur(plate, (0, 0), LENS_BLUR)
        self._sun = Sun.drawn(random) if random.random() < 0.5 else None
        self._actors = _cast(self.kind, stock, stage, length, random)
        self._times = np.arange(length, dtype=float)
        if self.kind == "freeze" or (is_tiny and random.random() < 0.5):
            moving = max(5, round(length * random.uniform(0.1, 0.4)))
            times, stop = np.linspace(0, length - 1, moving), random.integers(moving)
            self._times = np.insert(times, stop, np.full(length - moving, times[stop]))
        self._poses = _poses(self.camera, length, self._shape, random)
        drift = np.sin(np.linspace(0, random.uniform(2, 9), length) + random.uniform(0, 7))
        self._gains = np.exp(drift * random.uniform(0.03, 0.2) * (random.random() < 0.35))
        self._noise = log_uniform(random, 0.7, 4)
        self._quality = int(random.uniform(50, 95)) if random.random() < 0.6 else None
        self._early_light = np.exp(random.uniform(0.1, 0.3) * np.tanh(2 * smooth_noise(random, stage, 70)))
        if self.kind == "twigs":
            wind = branches(random, stage)
            self._windy = [wind(self._plate) for _ in range(GUSTS)]
            self._plate = np.median(self._windy, axis=0).astype(np.uint8)

    def estimate_length(self) -> int:
        return len(self._times)

    def __iter__(self) -> Iterator[Image]:
        return self.sample(len(self._times))

    def sample(self, count: int) -> Iterator[Image]:
        return map(self._frame, evenly_spaced(len(self._times), count))

    def truth_for(self, picture: Image) -> Image:
        """The scene as it suits the picture best, in a framing and an exposure that the camera had.

        It is either pure, or as compression leaves it: no method can undo that.
        """
        pose = np.eye(3) if self.camera == "steady" else self._framing_of(picture)
        view, random = self._seen(self._plate, pose), np.random.default_rng(self._seed)
        gains = np.linspace(self._gains.min(), self._gains.max(), 1 + int(200 * np.ptp(self._gains)))
        lit = (cv2.convertScaleAbs(view, alpha=gain) for gain in gains)
        pure = min(lit, key=lambda truth: cv2.norm(truth, picture, cv2.NORM_L1))
        filmed = np.mean([recorded(pure, random, self._noise, self._quality) for _ in range(TAKES)], axis=0)
        return min(pure, filmed.round().astype(np.uint8), key=lambda truth: cv2.norm(truth, picture))

    def _framing_of(self, picture: Image) -> Array:
        poses = [np.eye(3), *(self._poses[t] for t in evenly_spaced(len(self._poses), VERY_SHORT))]

        def error(pose: Array) -> float:
            return cv2.norm(self._seen(self._plate, pose), picture, cv2.NORM_L1)

        nearest = min(poses, key=error)
        with suppress(cv2.error):  # a smear has no pose
            start, stop = np.eye(3, dtype=np.float32), (cv2.TERM_CRITERIA_COUNT, 30, 0)
            view = self._seen(self._plate, nearest)
            _, rest = cv2.findTransformECC(grey(picture), grey(view), start, cv2.MOTION_HOMOGRAPHY, stop)
            return min(nearest, nearest @ rest, key=error)
        return nearest

    def _frame(self, index: int) -> Image:
        time, stage = self._times[index], self._plate.copy()
        if self.kind == "twigs":
            stage = self._windy[np.random.default_rng([index, self._seed]).integers(GUSTS)].copy()
        if self.kind == "left" and time < self._actors[0].times[0]:
            stage = (stage * self._early_light[..., None]).clip(0, 255).astype(np.uint8)
        covered = np.zeros(shape_of(stage), np.uint8)
        for number, actor in enumerate(self._actors):
            if actor.times[0] <= time <= actor.times[-1]:
                place = np.array([np.interp(time, actor.times, along) for along in actor.places.T])
                paste(
                    stage, covered, actor.sprite, place, actor.fidget * np.sin(0.3 * time + number), self._sun
                )
        exposed = cv2.convertScaleAbs(self._seen(stage, self._poses[index]), alpha=self._gains[index])
        return recorded(exposed, np.random.default_rng([self._seed, index]), self._noise, self._quality)

    def _seen(self, stage: Image, pose: Array) -> Image:
        into_stage = np.array([[1, 0, self._margin], [0, 1, self._margin], [0, 0, 1]]) @ pose
        if self.camera == "steady":
            return stage[self._margin : -self._margin, self._margin : -self._margin].copy()
        flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            stage, into_stage, self._shape[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT
        )


def _poses(camera: str, length: int, shape: Shape, random: Generator) -> list[Array]:
    """Around a mean pose of no motion. A hand also tilts the camera, and strays up to 6% of the width."""
    height, width = shape
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    spread = width * {"steady": 0, "shaking": log_uniform(random, 0.002, 0.012), "handheld": 0.02}[camera]
    turn = (corners - corners.mean(axis=0)) @ [[0, 1], [-1, 0]] / width
    moves = random.normal(0, spread, (length, 1, 2)) + random.normal(0, spread, (length, 1, 1)) * turn
    if camera == "handheld":
        moves += random.normal(0, spread / 6, (length, 4, 2))
    moves -= moves.mean(axis=0)
    return [cv2.getPerspectiveTransform(corners + move.astype(np.float32), corners) for move in moves]


def _cast(kind: str, stock: Stock, stage: Shape, length: int, random: Generator) -> list[Actor]:
    size = np.array(stage[::-1])

    def sprite(low: float, high: float) -> Array:
        return scaled(
            stock.sprites[random.integers(len(stock.sprites))], log_uniform(random, low, high) * stage[0]
        )

    def walker(low: float, high: float, start: float, crossing: float, wait: float) -> Actor:
        body, stop = sprite(low, high), size * random.uniform(0.2, 0.8, 2)
        ends = [
            [-body.shape[1], stop[1] + random.normal(0, 20)],
            [size[0] + body.shape[1], stop[1] + random.normal(0, 20)],
        ]
        first, last = random.permutation(ends)
        times = start + np.cumsum([0, crossing / 2, wait + 1e-6, crossing / 2])
        return Actor(
            body, times, np.array([first, stop, stop, last]), float(random.choice([0.0, 0.02, 0.05]))
        )

    def stream(at_once: float, low: float, high: float) -> list[Actor]:
        crossing = length * log_uniform(random, 0.1, 0.7)
        count = round(at_once * (length + 2 * crossing) / crossing)
        waits = crossing * random.exponential(0.3, count) * (random.random(count) < 0.4)
        return [
            walker(
                low, high, random.uniform(-2 * crossing, length), crossing * random.uniform(0.6, 1.4), wait
            )
            for wait in waits
        ]

    def parked(low: float, high: float) -> Actor:
        stay, crossing = length * random.uniform(0.5, 0.85), length * 0.06
        return walker(low, high, random.uniform(-0.1 * length, 0.95 * length - stay), crossing, stay)

    def animal() -> Actor:
        stops = np.repeat(size * random.uniform(0.2, 0.8, (6, 2)), 2, axis=0)
        spans = np.cumsum(random.exponential(1, len(stops)) ** 2)
        return Actor(sprite(0.012, 0.05), (spans - spans[0]) / np.ptp(spans) * (length - 1), stops)

    def staying(start: float, fidget: float) -> Actor:
        place = size * random.uniform(0.25, 0.75, 2)
        return Actor(sprite(0.15, 0.35), np.array([start, length]), np.array([place, place]), fidget)

    match kind:
        case "left":
            return [staying(length / 4, 0), *stream(2, 0.1, 0.4)]
        case "sitter":
            return [staying(0, 0.05), *stream(1, 0.1, 0.4)]
        case "crowd":
            return stream(random.uniform(10, 28), 0.15, 0.4)
        case "parked":
            return [*(parked(0.06, 0.4) for _ in range(random.integers(1, 4))), *stream(2, 0.1, 0.4)]
        case "tiny":
            return [animal() for _ in range(random.integers(1, 4))]
        case "huge":
            return [parked(0.5, 0.8), *stream(0.7, 0.6, 1.1)]
    return stream(random.uniform(2, 7), 0.08, 0.45)
