"""What changes in a scene without being an object: wind, water, light, a clock, and the camera itself.

Each function draws one such thing, and returns what puts a new state of it into a picture.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from labgen_ray.core.arrays import Array, Image, Plane, Shape
from training.painting import log_uniform, smooth_noise, warped

type Unrest = Callable[[Image], Image]


def _somewhere(random: Generator, shape: Shape) -> Plane:
    """From 0 to 1: a part of the picture, or all of it."""
    noise = smooth_noise(random, shape, log_uniform(random, 50, 200))
    return (log_uniform(random, 1, 20) * (noise + random.uniform(-0.7, 1.5))).clip(0, 1)


def _gust(random: Generator) -> float:
    return float(np.exp(random.normal(-0.2, 0.55)))


def _any_colour(random: Generator) -> Array:
    return (random.uniform(0, 255) * (1 + random.normal(0, 0.3, 3))).clip(0, 255)


def wind(random: Generator, shape: Shape) -> Unrest:
    reach = _somewhere(random, shape)[..., None] * log_uniform(random, 0.3, 4)
    cell = log_uniform(random, 3, 40)
    return lambda picture: warped(picture, reach * _gust(random) * smooth_noise(random, shape, cell, 2))


def branches(random: Generator, shape: Shape) -> Unrest:
    """Leaves and twigs before the scene, which sway by more than their own size."""
    grain, colour = log_uniform(random, 2, 9), _any_colour(random) * random.uniform(0.3, 1)
    clumps = smooth_noise(random, shape, grain) + smooth_noise(random, shape, grain * random.uniform(2, 8))
    cover = (4 * (clumps - random.uniform(-0.8, 1.2) - 4 * (1 - _somewhere(random, shape)))).clip(0, 1)
    for _ in range(random.integers(0, 4)):
        ends = random.integers(0, shape[0], (2, 2)).tolist()
        cv2.line(cover, ends[0], ends[1], 1, int(log_uniform(random, 1, 10)))
    shading = random.uniform(0.1, 0.6) * smooth_noise(random, shape, grain)[..., None]
    shading = shading + random.uniform(0, 0.2) * smooth_noise(random, shape, 2 * grain, 3)
    layer = np.dstack([colour * np.exp(shading), 255 * cover]).clip(0, 255).astype(np.uint8)
    sway, flutter = log_uniform(random, 1, 12), log_uniform(random, 0.2, 2)
    is_shadow = random.random() < 0.2

    def swayed(picture: Image) -> Image:
        field = sway * (
            smooth_noise(random, shape, 90, 2) * np.array([1, 0.6], np.float32)
        ) + flutter * smooth_noise(random, shape, 2 * grain, 2)
        moved = warped(layer, _gust(random) ** 1.3 * field)
        alpha = moved[..., 3] / np.float32(255)
        front = picture // 2 if is_shadow else cv2.cvtColor(moved, cv2.COLOR_RGBA2RGB)
        return cv2.blendLinear(front, picture, alpha, 1 - alpha)

    return swayed


def water(random: Generator, shape: Shape) -> Unrest:
    """Ripples, glints or spray, which are never the same twice."""
    where, tall = _somewhere(random, shape), log_uniform(random, 1, 6)
    if random.random() < 0.5:
        where = np.ones(shape, np.float32) * (np.arange(shape[0]) > random.uniform(-40, 100))[:, None]
    stretch = log_uniform(random, 0.5, 8)
    colour = (random.uniform(40, 210) * (1 + random.normal(0, 0.15, 3))).astype(np.float32)
    contrast = (log_uniform(random, 6, 80) * (1 + random.normal(0, 0.15, 3))).astype(np.float32)
    bias, swell, opacity = random.normal(0, 0.8), random.uniform(0, 0.7), random.uniform(0.5, 1.5)
    alpha = where * np.float32(min(1, opacity))

    def waves(cell: float) -> Plane:
        cells = 2 + int(shape[0] / cell), 2 + int(shape[1] / cell / stretch)
        return cv2.resize(
            random.standard_normal(cells, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC
        )

    def rippled(picture: Image) -> Image:
        height = np.tanh(waves(tall) + swell * waves(4 * tall) + bias + random.normal(0, 0.15)) - np.tanh(
            bias
        )
        surface = cv2.transform(cv2.merge([height.astype(np.float32)] * 3), np.c_[np.diag(contrast), colour])
        return cv2.blendLinear(surface.clip(0, 255).astype(np.uint8), picture, alpha, 1 - alpha)

    return rippled


def light(random: Generator, shape: Shape) -> Unrest:
    """What a correction leaves: clouds, and the sun's patches, which come and go."""
    edge = log_uniform(random, 0.5, 12)
    patches = np.tanh(edge * smooth_noise(random, shape, log_uniform(random, 25, 150)))
    patches *= log_uniform(random, 0.02, 0.25) * (random.random() < 0.5)
    clouds, cell = log_uniform(random, 0.005, 0.1), log_uniform(random, 50, 250)

    def lit(picture: Image) -> Image:
        field = random.normal(0, 0.7) * patches + clouds * _gust(random) * smooth_noise(random, shape, cell)
        tint = np.diag(np.exp(random.normal(0, 0.3 * clouds, 3) + random.normal(0, 0.5 * clouds)))
        return cv2.multiply(picture, cv2.transform(cv2.merge([np.exp(field)] * 3), tint), dtype=cv2.CV_8U)

    return lit


def clock(random: Generator, shape: Shape) -> Unrest:
    corner, size = random.integers(0, shape[0] - 30, 2).tolist(), log_uniform(random, 0.3, 1)
    level, start, pace = (
        int(random.choice([0, 255, 255])),
        random.integers(10**5),
        log_uniform(random, 20, 900),
    )

    def stamped(picture: Image) -> Image:
        text = f"{start + int(pace * random.random()):05d}"
        return cv2.putText(picture.copy(), text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, [level] * 3, 1)

    return stamped


def shake(random: Generator, shape: Shape) -> Unrest:
    """What registration leaves, and the blur of a jolt."""
    blur = log_uniform(random, 0.5, 16)
    reach = log_uniform(random, 0.1, 1 + blur / 8)

    def shaken(picture: Image) -> Image:
        gust = _gust(random)
        picture = warped(picture, reach * gust * smooth_noise(random, shape, 120, 2))
        way = np.round(random.normal(0, blur * gust / 3, 2)).clip(-14, 14).astype(int)
        if not way.any():
            return picture
        centre = np.abs(way)
        streak = np.zeros(2 * centre[::-1] + 1, np.float32)
        cv2.line(streak, (centre - way).tolist(), (centre + way).tolist(), 1)
        return cv2.filter2D(picture, -1, streak / streak.sum())

    return shaken
