"""Empty scenes to put objects in."""

import cv2
import numpy as np
from numpy.random import Generator

from labgen_ray.core.arrays import Array, Image
from training.figures import recoloured, view_of
from training.painting import log_uniform, paste, scaled
from training.stock import Stock


def any_backdrop(stock: Stock, sprites: list[Array], side: int, random: Generator) -> Image:
    plate = stock.plates[random.integers(len(stock.plates))]
    scene = recoloured(view_of(plate, (side, side), log_uniform(random, 0.35, 2.5), random), random)
    if random.random() < 0.2:  # an arena, a wall or a road
        scene = cv2.addWeighted(scene, log_uniform(random, 0.02, 0.4), scene, 0, random.uniform(20, 200))
    if random.random() < 0.12:  # flat bands, as of a road, a kerb and a wall
        for top in np.sort(random.integers(-side // 2, side, random.integers(1, 6))).clip(0):
            scene[top:] = np.clip(random.uniform(30, 220) + random.normal(0, 20, 3), 0, 255)
    if random.random() < 0.15:
        _add_pattern(scene, random)
    # Fixtures that look like objects, so that looks alone settle nothing.
    for _ in range(random.integers(0, 9) * (random.random() < 0.6)):
        sprite = scaled(sprites[random.integers(len(sprites))], log_uniform(random, 8, 250))
        paste(scene, np.zeros((side, side), np.uint8), sprite, random.uniform(0, side, 2))
    return scene


def _add_pattern(scene: Image, random: Generator) -> None:
    """Tiles, windows, markings or letters, whose outlines are as crisp as any object's."""
    step, colour = random.integers(8, 70, 2), random.uniform(0, 255) + random.normal(0, 25, 3)
    size, slant = (step * random.uniform(0.15, 1.1, 2)).astype(int), random.normal(0, 0.2)
    are_letters = random.random() < 0.3
    for row, column in np.ndindex(*random.integers(1, 10, 2)):
        corner = (len(scene) // 4 + step * [column - 1 + slant * row + row % 2 / 2, row - 1]).astype(int)
        if are_letters:
            letter = chr(random.integers(48, 123))
            cv2.putText(scene, letter, corner, cv2.FONT_HERSHEY_SIMPLEX, step[1] / 25, colour.tolist(), 2)
        else:
            cv2.rectangle(scene, corner, corner + size, colour.tolist(), cv2.FILLED)
