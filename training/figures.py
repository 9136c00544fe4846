"""More objects than the videos hold: drawn people, animals and things, and real ones in other colours."""

import cv2
import numpy as np
from numpy.random import Generator

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from training.painting import log_uniform, smooth_noise
from training.stock import Stock

SIDE = 128


def recoloured(picture: Image, random: Generator) -> Image:
    mix = np.eye(3)[random.permutation(3) if random.random() < 0.5 else slice(None)]
    saturation = random.uniform(0, 1.6)
    mix = (saturation * mix + (1 - saturation) / 3) * np.exp(random.normal(0, 0.08, (3, 1)))
    curve = (np.arange(256) / 255) ** log_uniform(random, 0.6, 1.7) * random.uniform(
        140, 290
    ) + random.uniform(-5, 35)
    return cv2.LUT(cv2.transform(picture, mix), curve.clip(0, 255).astype(np.uint8))


def in_any_colours(picture: Image, random: Generator) -> Image:
    """Brightness turned into hue: a red car can be just as bright as the road."""
    turn, _ = np.linalg.qr(random.normal(0, 1, (3, 3)))
    turn *= random.uniform(0.6, 1)
    return cv2.transform(picture, np.column_stack([turn, 128 - turn @ cv2.mean(picture)[:3]]))


def view_of(plate: Array, shape: Shape, zoom: float, random: Generator) -> Array:
    """A random part, enlarged by `zoom`, or by more if it would not fit."""
    zoom = max(zoom, *np.divide(shape, shape_of(plate)))
    height, width = (max(1, int(side / zoom)) for side in shape)
    top, left = random.integers(plate.shape[0] - height + 1), random.integers(plate.shape[1] - width + 1)
    part = plate[top : top + height, left : left + width]
    return cv2.resize(part, shape[::-1], interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)


def any_sprite(stock: Stock, random: Generator) -> Array:
    kind = random.random()
    if kind < 0.4:
        sprite = stock.sprites[random.integers(len(stock.sprites))].copy()
        sprite[..., :3] = recoloured(sprite[..., :3], random)
    else:
        sprite = np.zeros((SIDE, SIDE, 4), np.uint8)
        for part in (_person if kind < 0.7 else _thing if kind < 0.9 else _animal)(random):
            cv2.copyTo(cv2.cvtColor(_cloth(stock, random), cv2.COLOR_RGB2RGBA), part, sprite)
        x, y, width, height = cv2.boundingRect(sprite[..., 3])
        sprite[..., :3] = cv2.add(sprite[..., :3], _rim(sprite))
        sprite = sprite[y : y + height, x : x + width]
    return np.ascontiguousarray(sprite[:, :: random.choice([-1, 1])])


def specimen(random: Generator) -> Array:
    """An animal as a laboratory's camera sees it: nearly of one colour, and perhaps with thin legs."""
    outline = np.zeros((SIDE, SIDE), np.uint8)
    body = log_uniform(random, 25, 120), random.uniform(0.3, 1)
    cv2.ellipse(outline, ((64, 64), (body[0], body[0] * body[1]), random.uniform(0, 180)), 255, cv2.FILLED)
    if random.random() < 0.6:
        legs = 64 + np.cumsum(
            random.normal(0, 22, (random.integers(1, 9), 3, 2)) * [[0.1], [1], [0.8]], axis=1
        )
        outline |= 255 * _stroke(legs, random.uniform(2, 6))
    colour = random.choice([random.uniform(0, 110), random.uniform(0, 255)]) * (1 + random.normal(0, 0.1, 3))
    shading = 1 + random.uniform(0, 0.15) * smooth_noise(random, (SIDE, SIDE), 30)[..., None]
    x, y, width, height = cv2.boundingRect(outline)
    return np.dstack([(colour * shading).clip(0, 255).astype(np.uint8), outline])[
        y : y + height, x : x + width
    ]


def _rim(sprite: Array) -> Image:
    """Colour just outside the outline, for resampling to blend with."""
    spread = cv2.dilate(sprite[..., :3], np.ones((5, 5)))
    return spread * (sprite[..., 3:] == 0)


def _cloth(stock: Stock, random: Generator) -> Image:
    texture = view_of(
        stock.plates[random.integers(len(stock.plates))], (SIDE, SIDE), log_uniform(random, 0.5, 4), random
    )
    if random.random() < 0.3:
        return recoloured(texture, random)
    colour = 255 * random.random() ** 1.6 * (1 + random.normal(0, 0.35 * random.random(), 3))
    if random.random() < 0.3:
        colour = random.uniform(0, 255, 3)
    if random.random() < 0.2:
        return np.full_like(texture, colour.clip(0, 255))
    shading = 1 + random.uniform(0, 0.2) * smooth_noise(random, (SIDE, SIDE), log_uniform(random, 8, 60))
    folds = (texture.astype(np.float32) - texture.mean()) * np.float32(log_uniform(random, 0.02, 0.5))
    return (colour.astype(np.float32) * shading[..., None] + folds).clip(0, 255).astype(np.uint8)


def _stroke(points: Array, thickness: float) -> Plane:
    blank = np.zeros((SIDE, SIDE), np.uint8)
    return cv2.polylines(blank, list(np.int32(points)), False, 1, max(1, round(thickness)))  # type: ignore[call-overload]


def _person(random: Generator) -> list[Plane]:
    def limbs(joint: tuple[int, int], length: int, swing: float) -> Array:
        steps = random.normal(0, swing, (2, 3, 2)) * [1, 0.3] + [0, length]
        steps[:, 0] = [[-joint[0], 0], [joint[0], 0]]
        return np.cumsum(steps, axis=1) + np.array([64, joint[1]])

    width = random.uniform(18, 34)
    return [
        _stroke(limbs((5, 70), 25, random.uniform(1, 9)), random.uniform(8, 14)),
        _stroke([[[64, 38], [64 + random.normal(0, 2), 62]]], width) | _stroke(limbs((12, 30), 18, 7), 8),  # type: ignore[arg-type]
        _stroke(np.array([[[64, 12], [64 + random.normal(0, 2), 17]]]), random.uniform(13, 18)),
    ]


def _thing(random: Generator) -> list[Plane]:
    parts = []
    for _ in range(random.integers(1, 4)):
        box = tuple(random.uniform(44, 84, 2)), tuple(random.uniform(20, 85, 2)), random.normal(0, 30)
        blank = np.zeros((SIDE, SIDE), np.uint8)
        if random.random() < 0.5:
            parts.append(cv2.ellipse(blank, box, 1, cv2.FILLED))
        else:
            parts.append(cv2.fillPoly(blank, [cv2.boxPoints(box).astype(np.int32)], 1))
    return parts


def _animal(random: Generator) -> list[Plane]:
    legs = 64 + np.cumsum(random.normal(0, 17, (random.integers(1, 9), 3, 2)) * [[0.2], [1], [1]], axis=1)
    body = _stroke(64 + random.normal(0, 12, (1, 2, 2)), random.uniform(18, 45))
    return [body | _stroke(legs, random.uniform(2, 7))]


def sprite_pool(stock: Stock, random: Generator, count: int) -> list[Array]:
    return [any_sprite(stock, random) for _ in range(count)]
