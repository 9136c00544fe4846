"""The judge's lessons: two pictures of one scene, and where each has something that is not the scene."""

import cv2
import numpy as np
from numpy.random import Generator

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.frames import BACKGROUND
from training.backdrops import any_backdrop
from training.figures import in_any_colours, recoloured, view_of
from training.painting import Sun, log_uniform, paste, recorded, scaled, smooth_noise, warped
from training.stock import Stock

SIDE = 192
SHAPE = SIDE, SIDE


def lesson(stock: Stock, sprites: list[Array], random: Generator) -> tuple[Array, Array]:
    """Both pictures as (6, H, W), and their labels as (2, H, W)."""
    is_real = random.random() < 0.2
    pictures, labels = (_real_views if is_real else _made_views)(stock, sprites, random)
    if not is_real or random.random() < 0.4:
        _add_objects(pictures, labels, sprites, random)
    both = np.vstack(pictures)
    if random.random() < 0.3:
        both = recoloured(both, random)
    if random.random() < 0.15:
        both = in_any_colours(both, random)
    if random.random() < 0.1:
        both = cv2.cvtColor(cv2.cvtColor(both, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    pictures = _filmed(np.split(both, 2), random)
    order = random.permutation(2)
    pair, truth = np.dstack([pictures[k] for k in order]), np.dstack([labels[k] for k in order])
    if random.random() < 0.2:
        pair, truth = (np.rot90(array, order[0] * 2 + 1) for array in (pair, truth))
    step = random.choice([-1, 1])
    return pair[:, ::step].transpose(2, 0, 1).copy(), truth[:, ::step].transpose(2, 0, 1).copy()


def _real_views(stock: Stock, _: list[Array], random: Generator) -> tuple[list[Image], list[Plane]]:
    clip = stock.clips[random.integers(len(stock.clips))]
    zoom, seed = log_uniform(random, 0.5, 1.6), random.integers(2**32)
    pictures, labels = [], []
    for index in random.choice(len(clip), 2, replace=False):
        frame, known = clip[index]
        pictures.append(view_of(frame, SHAPE, zoom, np.random.default_rng(seed)))
        kinds = view_of(255 * np.eye(3, dtype=np.uint8)[known], SHAPE, zoom, np.random.default_rng(seed))
        labels.append(kinds.argmax(axis=2).astype(np.uint8))
    return np.split(recoloured(np.vstack(pictures), random), 2), labels


def _made_views(stock: Stock, sprites: list[Array], random: Generator) -> tuple[list[Image], list[Plane]]:
    scene, nothing = any_backdrop(stock, sprites, SIDE, random), np.full(SHAPE, BACKGROUND, np.uint8)
    return [scene, _later(scene, random)], [nothing, nothing.copy()]


def _later(scene: Image, random: Generator) -> Image:
    """A slightly other pose, wind in places, and other light."""
    field = np.zeros((*SHAPE, 2), np.float32)
    if random.random() < 0.5:
        field += log_uniform(random, 0.1, 2.2) * smooth_noise(random, SHAPE, log_uniform(random, 40, 200), 2)
    if random.random() < 0.3:
        windy = (2 * smooth_noise(random, SHAPE, 90)).clip(0, 1)[..., None]
        field += (
            windy * log_uniform(random, 0.5, 4) * smooth_noise(random, SHAPE, log_uniform(random, 4, 30), 2)
        )
    later = warped(scene, field).astype(np.float32)
    if random.random() < 0.6:
        uneven = log_uniform(random, 0.005, 0.09) * smooth_noise(random, SHAPE, log_uniform(random, 70, 250))
        later *= np.exp(
            uneven[..., None] + random.normal(0, 0.04) + random.normal(0, 0.015, 3), dtype=np.float32
        )
    return (later + 0.5).clip(0, 255).astype(np.uint8)


def _add_objects(pictures: list[Image], labels: list[Plane], sprites: list[Array], random: Generator) -> None:
    sun = Sun.drawn(random) if random.random() < 0.55 else None
    usual_size = log_uniform(random, 5, 220)
    count = int(log_uniform(random, 0.8, min(45, 2200 / usual_size)))
    if random.random() < 0.15:  # a crowd
        usual_size = log_uniform(random, 35, 160)
        count = int(random.uniform(600, 2000) / usual_size)
    lingering = random.choice([0.1, 0.25, 0.8])
    scenes = [picture.copy() for picture in pictures]
    share, before = random.random(), [plane.copy() for plane in labels]
    for _ in range(count):
        size = np.clip(usual_size * np.exp(random.normal(0, 0.45)), 3, 330)
        sprite, centre = (
            scaled(sprites[random.integers(len(sprites))], size),
            random.uniform(-10, SIDE + 10, 2),
        )
        if random.random() < 0.15:  # dressed like its surroundings
            x, y = centre.clip(0, SIDE - 1).astype(int)
            sprite[..., :3] = cv2.addWeighted(
                sprite[..., :3], 0.3, np.full_like(sprite[..., :3], scenes[0][y, x]), 0.7, 0
            )
        if random.random() < 0.1:
            sprite = cv2.blur(sprite, (int(random.integers(2, 7)), int(random.integers(1, 4))))
        lean = random.normal(0, 0.08) * (random.random() < 0.7)
        first = int(random.random() < share)
        paste(pictures[first], labels[first], sprite, centre, lean, sun)
        if random.random() < lingering:  # it has hardly moved
            step = random.normal(0, 1, 2) * [1, 0.4]
            step *= max(2.5, size * log_uniform(random, 0.02, 0.4)) / np.linalg.norm(step)
            paste(
                pictures[1 - first],
                labels[1 - first],
                sprite,
                centre + step,
                lean * random.normal(1, 0.7),
                sun,
            )
    if random.random() < 0.15:  # behind a part of the scene
        hidden = smooth_noise(random, SHAPE, 80) > 0.6
        for picture, plane, scene, known in zip(pictures, labels, scenes, before, strict=True):
            picture[hidden], plane[hidden] = scene[hidden], known[hidden]
    if random.random() < 0.35:
        # A draft has scraps and ghosts, and some are of the very objects that the other picture shows.
        source = random.integers(2)
        edge, cell = log_uniform(random, 1, 30), max(5, usual_size * log_uniform(random, 0.2, 2))
        kept = (edge * (smooth_noise(random, SHAPE, cell) - random.uniform(-0.5, 1))).clip(0, 1)
        kept *= min(1, random.uniform(0.3, 2))
        pictures[0] = cv2.blendLinear(pictures[source], scenes[0], kept, 1 - kept)
        labels[0] = np.where(kept > 0.15, labels[source], before[0])


def _filmed(pictures: list[Image], random: Generator) -> list[Image]:
    softness, noise = log_uniform(random, 0.2, 1.1), log_uniform(random, 0.3, 7)
    quality = int(random.uniform(30, 98)) if random.random() < 0.5 else None
    filmed = []
    for picture in pictures:
        blurred = cv2.GaussianBlur(
            picture, (0, 0), softness * (random.uniform(1, 2.2) if random.random() < 0.2 else 1)
        )
        is_average = random.random() < 0.25
        filmed.append(blurred if is_average else recorded(blurred, random, noise, quality))
    return filmed
