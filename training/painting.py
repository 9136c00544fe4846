"""Putting objects into pictures, and what a camera does to them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.pictures import places_of

VISIBLE_COVER, VISIBLE_SHADE = 0.2, 0.06


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def smooth_noise(random: Generator, shape: Shape, cell: float, channels: int = 1) -> Array:
    """Of about unit spread, with features of about `cell` pixels."""
    coarse = random.standard_normal((*(2 + int(side / cell) for side in shape), channels), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def warped(picture: Image, field: Array) -> Image:
    places = field + places_of(shape_of(picture))
    return cv2.remap(picture, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def scaled(sprite: Array, size: float) -> Array:
    """To this length of the longer side."""
    scale = size / max(shape_of(sprite))
    height, width = (max(2, round(side * scale)) for side in shape_of(sprite))
    return cv2.resize(
        sprite, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )


@dataclass(frozen=True)
class Sun:
    """A shadow is its object's outline, laid from its foot along `reach` times its height."""

    reach: tuple[float, float]
    darkness: float
    softness: int

    @classmethod
    def drawn(cls, random: Generator) -> Sun:
        reach = random.uniform(-1.8, 1.8), random.choice([-1, 1]) * random.uniform(0.1, 0.5)
        return cls(reach, random.uniform(0.12, 0.75), int(log_uniform(random, 1, 12)) | 1)


def shadow_of(sprite: Array, centre: Array, sun: Sun, shape: Shape) -> tuple[tuple[slice, slice], Plane]:
    """The part of a picture that it falls on, if any, and the share of the light that it takes."""
    foot = np.array([centre[0], centre[1] + len(sprite) / 2])
    box, shade = _laid(sprite[..., 3], foot, sun.reach, shape, sun.softness)
    if shade.size:
        shade = cv2.blur(shade, (sun.softness, sun.softness)) * np.float32(sun.darkness / 255)
    return box, shade


def paste(
    picture: Image,
    covered: Plane,
    sprite: Array,
    centre: Array,
    lean: float = 0,
    sun: Sun | None = None,
    least_cover: float = VISIBLE_COVER,
) -> None:
    """Changes `picture`, and sets `covered` to 1 where the sprite or its shadow shows."""
    height, width = shape_of(sprite)
    foot = np.array([centre[0], centre[1] + height / 2])
    if sun:
        box, shade = shadow_of(sprite, centre, sun, shape_of(picture))
        if shade.size:
            picture[box] = picture[box] * (1 - shade[..., None]) + 0.5
            covered[box][shade > VISIBLE_SHADE] = 1
    box, layer = _laid(sprite, foot, (lean, -1), shape_of(picture), 1)
    if layer.size:
        # Outside the sprite the warp gives black, which must not darken its rim.
        inside = _laid(np.full((height, width), 255, np.uint8), foot, (lean, -1), shape_of(picture), 1)[1]
        cover = layer[..., 3] / np.float32(255)
        colours = cv2.divide(layer[..., :3], cv2.merge([inside] * 3), scale=255)
        picture[box] = cv2.blendLinear(colours, picture[box], cover, 1 - cover)
        covered[box][cover > least_cover] = 1


def _laid(
    layer: Array, foot: Array, up: tuple[float, float], shape: Shape, margin: int
) -> tuple[tuple[slice, slice], Array]:
    """The part of a picture that the layer touches, and the layer there."""
    height, width = shape_of(layer)
    matrix = np.array(
        [[1, -up[0], foot[0] - width / 2 + up[0] * height], [0, -up[1], foot[1] + up[1] * height]]
    )
    corners = matrix @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
    left, top = np.maximum(0, corners.min(axis=1) - margin).astype(int)
    right, bottom = np.minimum(shape[::-1], corners.max(axis=1) + margin + 1).astype(int)
    if right <= left or bottom <= top:
        return np.s_[:0, :0], np.empty(0)
    matrix[:, 2] -= left, top
    return np.s_[top:bottom, left:right], cv2.warpAffine(layer, matrix, (right - left, bottom - top))


def recorded(picture: Image, random: Generator, noise: float, quality: int | None) -> Image:
    """With a sensor's noise, and JPEG's losses at this quality."""
    grain = random.standard_normal((*shape_of(picture), 1), np.float32) * np.float32(noise)
    return compressed((picture + grain + 0.5).clip(0, 255).astype(np.uint8), quality)


def compressed(picture: Image, quality: int | None) -> Image:
    if quality is None:
        return picture
    _, encoded = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
