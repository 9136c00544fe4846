"""The detector's lessons: frames of one scene, the evidence on each, and where objects and shadows are."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.core.frames import BACKGROUND, FOREGROUND, IGNORED, evenly_spaced
from labgen_ray.core.pictures import halved
from labgen_ray.registration.aligner import typical_frame
from labgen_ray.scene.sample import EXAMPLES
from labgen_ray.scene.usual import Usual
from training import unrest
from training.backdrops import any_backdrop
from training.figures import in_any_colours, recoloured, specimen, view_of
from training.painting import (
    VISIBLE_SHADE,
    Sun,
    compressed,
    log_uniform,
    paste,
    scaled,
    shadow_of,
    smooth_noise,
)
from training.stock import Footage, Stock

SIDE = 128
SHAPE = SIDE, SIDE
LESSONS = 24
"""From one scene."""
HALF_COVERED = 0.45
SMALL_OBJECT_WEIGHT, SHARES = 4, (3, 1)
"""The shares are those of the two answers."""
_WEIGHTS = np.r_[2, np.round(2 + 2 * SMALL_OBJECT_WEIGHT * np.linspace(1, 0, 255) ** 8)].astype(np.int8)
_SIGNS = np.array([{BACKGROUND: -1, FOREGROUND: 1}.get(label, 0) for label in range(256)], np.int8)
BEHIND = {unrest.wind: 0.3, unrest.water: 0.23, unrest.branches: 0.28}
IN_FRONT = {unrest.branches: 0.06, unrest.light: 0.55, unrest.shake: 0.3, unrest.clock: 0.05}
"""The chance of each."""


def episode(
    stock: Stock, footage: list[Footage], sprites: list[Array], random: Generator
) -> tuple[Array, Array]:
    """The evidence, and labels like the network's answers. Each is (LESSONS, H / 2, W / 2, channels)."""
    count = EXAMPLES if random.random() < 0.75 else int(log_uniform(random, 4, EXAMPLES))
    first = count - 1 if count > EXAMPLES / 2 else count // 2  # a frame may be among the samples itself
    is_real = random.random() < 0.25
    is_arena = not is_real and random.random() < 0.13
    if is_real:
        plate, takes = _real_takes(footage[random.integers(len(footage))], count + LESSONS, random)
    else:
        plate = any_backdrop(stock, sprites, SIDE, random)
        if is_arena:
            plate = cv2.addWeighted(plate, log_uniform(random, 0.01, 0.5), plate, 0, random.uniform(10, 220))
            sprites = [specimen(random) for _ in range(6)]
        elif random.random() < 0.1:  # overexposed
            plate = cv2.convertScaleAbs(plate, alpha=random.uniform(1.3, 2.2))
        takes = [Take(plate.copy(), np.zeros((2, *SHAPE), np.uint8)) for _ in range(count + LESSONS)]
        for change in _drawn(BEHIND, not is_arena, random):
            for take in takes:
                take.picture = change(take.picture)
        plate = typical_frame([take.picture for take in takes[: int(log_uniform(random, 1, 40))]])
    if not is_real or random.random() < 0.6:
        _populate(plate, takes, count, first, sprites, 60 if is_arena else 240, random)
    for change in _drawn(IN_FRONT, 0.4 if is_real or is_arena else 1, random):
        for take in takes:
            take.picture = change(take.picture)
        if change.__name__ in ("swayed", "stamped"):
            plate = typical_frame([change(plate) for _ in range(7)])
    plate, *frames = _filmed([plate, *(take.picture for take in takes)], is_real, random)
    usual = Usual.of(plate, list(map(halved, frames[:count])))
    chosen = range(first, first + LESSONS)
    evidence = np.stack([usual.evidence(frames[t]) for t in chosen]).transpose(0, 2, 3, 1).copy()
    return evidence, np.stack([_weighed(takes[t].labels) for t in chosen])


def _weighed(labels: Array) -> Array:
    """Above 0 for foreground and below for background. A small object and its surroundings count more."""
    nearby = cv2.blur(cv2.compare(labels[0], FOREGROUND, cv2.CMP_EQ), (19, 19))  # type: ignore[call-overload]
    weights = cv2.LUT(nearby, _WEIGHTS)
    planes = [cv2.LUT(plane, _SIGNS) * (weights * share) for plane, share in zip(labels, SHARES, strict=True)]
    return cv2.merge([plane[y::2, x::2] for plane in planes for y in (0, 1) for x in (0, 1)])


@dataclass
class Take:
    picture: Image
    labels: Array
    """(2, H, W)."""

    def add(self, sprite: Array, centre: Array, lean: float = 0) -> None:
        covered = np.zeros(SHAPE, np.uint8)
        paste(self.picture, covered, sprite, centre, lean, least_cover=HALF_COVERED)
        self.labels[:, covered > 0] = FOREGROUND

    def shade(self, sprite: Array, centre: Array, sun: Sun, tint: Array) -> None:
        box, shade = shadow_of(sprite, centre, sun, SHAPE)
        if shade.size:
            self.picture[box] = self.picture[box] * (1 - shade[..., None] * tint) + 0.5
            self.labels[1][box][shade > VISIBLE_SHADE] = FOREGROUND


def _drawn(chances: dict, scale: float, random: Generator) -> Iterator[unrest.Unrest]:  # type: ignore[type-arg]
    return (kind(random, SHAPE) for kind, chance in chances.items() if random.random() < scale * chance)


def _real_takes(footage: Footage, count: int, random: Generator) -> tuple[Image, list[Take]]:
    zoom, seed = log_uniform(random, 0.45, 1.7), random.integers(2**32)

    def view(array: Array) -> Array:
        return view_of(array, SHAPE, zoom, np.random.default_rng(seed))

    def labels(plane: Plane) -> Plane:
        is_object, is_unknown = (view(cv2.compare(plane, kind, cv2.CMP_EQ)) for kind in (FOREGROUND, IGNORED))  # type: ignore[call-overload]
        return np.where(is_object > 127, FOREGROUND, np.where(is_unknown > 127, IGNORED, BACKGROUND))

    length = len(footage.frames)
    times = [*np.resize(evenly_spaced(length, count - LESSONS), count - LESSONS)]
    times += [*random.integers(length, size=LESSONS)]
    pictures = [view(footage.plate), *(view(footage.frames[t]) for t in times)]
    plate, *pictures = np.split(recoloured(np.vstack(pictures), random), count + 1)
    truths = [np.stack([labels(plane) for plane in footage.labels[t]]).astype(np.uint8) for t in times]
    return plate, list(map(Take, pictures, truths, strict=True))


def _populate(
    plate: Image,
    takes: list[Take],
    samples: int,
    first: int,
    sprites: list[Array],
    largest: int,
    random: Generator,
) -> None:
    usual_size = log_uniform(random, 4, largest)
    at_once = log_uniform(random, 0.7, max(1, min(10, 250 / usual_size)))
    suns, tint = _any_suns(usual_size, random), 1 - random.uniform(0, 0.15) * np.array([0, 0.4, 1])
    smear = int(log_uniform(random, 2, 12)) if random.random() < 0.2 else 1

    def any_object() -> tuple[Array, Array]:
        size = np.clip(usual_size * np.exp(random.normal(0, 0.4)), 3, 280)
        sprite = scaled(sprites[random.integers(len(sprites))], size)
        centre = random.uniform(-size / 5, SIDE + size / 5, 2)
        kind = random.random()
        if kind < 0.15:  # dressed like its surroundings
            x, y = centre.clip(0, SIDE - 1).astype(int)
            sprite[..., :3] = cv2.addWeighted(
                sprite[..., :3], 0.35, np.full_like(sprite[..., :3], plate[y, x]), 0.65, 0
            )
        elif kind < 0.27:  # as dark as a shadow
            sprite[..., :3] = cv2.convertScaleAbs(sprite[..., :3], alpha=random.uniform(0.15, 0.5))
        if 1 < smear < size / 4:
            sprite = cv2.blur(
                cv2.copyMakeBorder(sprite, 0, 0, smear, smear, cv2.BORDER_REPLICATE), (smear, 1)
            )
            sprite[:, : smear // 2, 3] = sprite[:, -smear // 2 :, 3] = 0
        return (np.ascontiguousarray(np.rot90(sprite)) if random.random() < 0.2 else sprite), centre

    def place(take: Take, objects: list[tuple[Array, Array]], lean: float = 0) -> None:
        for sprite, centre in objects:
            for sun, offset in suns:
                take.shade(sprite, centre + offset * min(sprite.shape[:2]), sun, tint)
        for sprite, centre in objects:
            take.add(sprite, centre, lean)

    if random.random() < 0.3:  # one that stays, for a part of the video or for all of it
        (sprite, centre), share = any_object(), min(1, random.uniform(0.05, 1.15))
        fidget = log_uniform(random, 0.001, 0.05) * (random.random() < 0.7)
        for take in takes[: round(share * samples)] + takes[samples : samples + 3 * LESSONS // 4]:
            place(
                take, [(sprite, centre + random.normal(0, fidget * len(sprite), 2))], random.normal(0, fidget)
            )
        at_once /= 2
    if random.random() < 0.1:  # one that has left, and that the picture of the scene still shows
        ghost, share = [any_object()], random.uniform(0.3, 1)
        for picture in [plate, *(take.picture for take in takes[: round(share * first)])]:
            place(Take(picture, np.zeros((2, *SHAPE), np.uint8)), ghost)
    busy, hidden = log_uniform(random, 0.02, 1), smooth_noise(random, SHAPE, 60) > 0.7
    has_cover = random.random() < 0.12
    for t, take in enumerate(takes):
        if t >= first or random.random() < busy:
            before = take.picture[hidden], take.labels[:, hidden] if has_cover else None
            place(take, [any_object() for _ in range(random.poisson(at_once))])
            if has_cover:
                take.picture[hidden], take.labels[:, hidden] = before


def _any_suns(size: float, random: Generator) -> list[tuple[Sun, Array]]:
    """Each with how far from the object's foot its shadow starts, in shares of the object's size."""
    suns, softest = [], max(2, size / 8)
    if random.random() < 0.35:
        suns.append((Sun.drawn(random), np.zeros(2)))
    if random.random() < 0.3:  # under a car, or beside an animal that is seen from above
        sun = Sun((0, -1), random.uniform(0.2, 0.85), int(log_uniform(random, 1, softest)) | 1)
        suns.append((sun, random.normal([0, 0.1], 0.13)))
    if random.random() < 0.2:  # indoors
        sun = Sun(
            (random.normal(0, 0.4), random.uniform(-1, 0.8)), random.uniform(0.05, 0.35), int(3 * softest) | 1
        )
        suns.append((sun, random.normal(0, 0.25, 2)))
    return suns


def _filmed(pictures: list[Image], is_real: bool, random: Generator) -> list[Image]:
    """The first is the scene, which as an average has no noise."""
    strip = np.vstack(pictures)
    if random.random() < 0.08:
        strip = in_any_colours(strip, random)
    if random.random() < 0.15:
        strip = cv2.cvtColor(cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if is_real and random.random() < 0.5:
        return np.split(strip, len(pictures))
    strip = cv2.GaussianBlur(strip, (0, 0), log_uniform(random, 0.2, 1))
    quality = int(random.uniform(30, 98)) if random.random() < 0.6 else None
    # Fresh noise for each frame would take a third of the time.
    grain = random.standard_normal((2 * SIDE, 2 * SIDE, 1)) + random.normal(
        0, random.random(), (2 * SIDE, 2 * SIDE, 3)
    )
    grain = np.round(grain * log_uniform(random, 0.2, 7)).astype(np.int16)
    noise = np.vstack(
        [grain[y : y + SIDE, x : x + SIDE] for y, x in random.integers(SIDE, size=(len(pictures), 2))]
    )
    filmed = np.split(compressed(cv2.add(strip, noise, dtype=cv2.CV_8U), quality), len(pictures))
    return filmed if random.random() < 0.3 else [strip[:SIDE], *filmed[1:]]
