"""What the detector's network is shown: a frame, the scene, and what is usual at each place.

It has a value from -128 to 127 per channel and square of 2×2 pixels:

    0-2    the frame's brightness and colour
    3-5    their ratios to the scene's, in which a shadow is flat and grey
    6      how far the colour is outside those that the scene has nearby
    7, 8   the share of the samples that have the same colour here, and a similar one
    9-11   the scene's brightness, its flicker, and how far the samples stray from it
    12-23  for each of the four pixels: its distance from the scene, the same in brightness, and its detail
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.pictures import even, grey, halved
from labgen_ray.scene.difference import colour_distance
from labgen_ray.selection.median import median_of_pictures
from labgen_ray.simd.compiling import inlined, kernel

CHANNELS, PER_SQUARE, FLICKER = 24, 12, 10
"""Their number, the first that is per pixel, and that of the flicker."""
SAME, SIMILAR = 6, 18
"""Levels, in every channel."""
SPREAD_CAP, NEARBY = 64, 5
"""The levels at which a sample's distance is cut off, and the squares across that count as nearby."""
_ROOTS = np.minimum(127, 20 * np.sqrt(np.arange(256)) - 64).astype(np.int8)
_SIGNED_ROOTS = (
    np.sign(np.arange(-255, 256)) * np.minimum(127, 12 * np.sqrt(np.abs(np.arange(-255, 256))))
).astype(np.int8)
_LOGARITHMS = np.round(240 * np.log(np.arange(256) + 12)).astype(np.int16)


@dataclass(frozen=True)
class Usual:
    """The empty scene at one size, and at half of that size, a sample of the video in its view and light."""

    picture: Image
    colours: Array
    """(H / 2, W / 2, 9): the scene, and the lowest and highest levels nearby."""
    history: Array
    """(H / 2, samples, 3, W / 2)."""
    fixed: Array
    """The channels that no frame changes."""

    @classmethod
    def of(cls, picture: Image, halved_samples: Sequence[Image]) -> Usual:
        half, near = halved(picture), np.ones((NEARBY, NEARBY), np.uint8)
        height, width = shape_of(half)
        history = np.empty((height, len(halved_samples), 3, width), np.uint8)
        spread = np.zeros((height, width), np.uint16)
        for k, sample in enumerate(halved_samples):
            history[:, k] = np.stack(cv2.split(sample), axis=1)
            spread += colour_distance(sample, half).clip(max=SPREAD_CAP)
        flicker = flicker_of(halved_samples)
        fixed = [(grey(half) ^ 128).view(np.int8), _ROOTS[flicker], _ROOTS[spread // len(halved_samples)]]
        colours = np.dstack([half, cv2.erode(half, near), cv2.dilate(half, near)])
        return cls(np.ascontiguousarray(even(picture)), colours, history, np.stack(fixed))

    def evidence(self, part: Image, top: int = 0, left: int = 0, shape: Shape | None = None) -> Array:
        """For the part of a frame that has this even corner. Its border is repeated to fill `shape`."""
        part = np.ascontiguousarray(even(part))
        half = halved(part)
        height, width = shape_of(half)
        planes = np.empty((CHANNELS, *(shape or (height, width))), np.int8)
        _compare_squares(planes, half, self.colours, top // 2, left // 2)
        count = self.history.shape[1]
        shares = (160 * np.sqrt(np.arange(count + 1) / count) - 100).astype(np.int8)
        same, similar = np.zeros((2, width), np.uint8)
        _count_familiar(
            planes, half.transpose(2, 0, 1).copy(), self.history, top // 2, left // 2, shares, same, similar
        )
        planes[9:PER_SQUARE, :height, :width] = self.fixed[:, top // 2 :, left // 2 :][:, :height, :width]
        empty = self.picture[top:, left:][: 2 * height, : 2 * width]
        _compare_pixels(planes, colour_distance(part, empty), grey(part), grey(empty))
        planes[:, height:] = planes[:, height - 1 : height]
        planes[:, :, width:] = planes[:, :, width - 1 : width]
        return planes


def flicker_of(samples: Sequence[Image]) -> Plane:
    """The median change from one sample to the next: high on leaves, but not on a person who stands."""
    steps = [colour_distance(a, b) for a, b in pairwise(samples)]
    none = np.zeros(shape_of(samples[0]), np.uint8)  # makes the count odd, for the lower of two middles
    return median_of_pictures(steps + [none] * (len(steps) % 2 == 0))


@inlined
def _apart(a: int, b: int) -> np.uint8:
    return np.uint8(max(a, b) - min(a, b))


@inlined
def _clipped(value: int) -> int:
    return min(127, max(-127, value))


@kernel()
def _compare_squares(planes: Array, half: Image, colours: Array, top: int, left: int) -> None:
    for y in range(half.shape[0]):
        seen, known = half[y], colours[top + y][left:]
        for x in range(half.shape[1]):
            red, green, blue = np.int64(seen[x, 0]), np.int64(seen[x, 1]), np.int64(seen[x, 2])
            planes[0, y, x] = (77 * red + 150 * green + 29 * blue >> 8) - 128
            planes[1, y, x], planes[2, y, x] = _clipped(red - green), _clipped(blue - green)
            redder = _LOGARITHMS[seen[x, 0]] - _LOGARITHMS[known[x, 0]]
            greener = _LOGARITHMS[seen[x, 1]] - _LOGARITHMS[known[x, 1]]
            bluer = _LOGARITHMS[seen[x, 2]] - _LOGARITHMS[known[x, 2]]
            planes[3, y, x] = _clipped(redder + greener + bluer >> 3)
            planes[4, y, x], planes[5, y, x] = _clipped(redder - greener), _clipped(bluer - greener)
            below = max(known[x, 3] - red, known[x, 4] - green, known[x, 5] - blue)
            above = max(red - known[x, 6], green - known[x, 7], blue - known[x, 8])
            planes[6, y, x] = _ROOTS[np.uint8(max(0, below, above))]


@kernel()
def _compare_pixels(planes: Array, distances: Plane, seen: Plane, empty: Plane) -> None:
    for y in range(len(seen)):
        for side in range(2):
            channel = PER_SQUARE + 2 * (y % 2) + side
            far, brighter, detail = (
                planes[channel, y // 2],
                planes[channel + 4, y // 2],
                planes[channel + 8, y // 2],
            )
            means, apart, now, usually = (
                planes[0, y // 2],
                distances[y][side:],
                seen[y][side:],
                empty[y][side:],
            )
            for x in range(seen.shape[1] // 2):
                far[x] = _ROOTS[apart[2 * x]]
                brighter[x] = _SIGNED_ROOTS[np.uint16(255 + np.int64(now[2 * x]) - usually[2 * x])]
                detail[x] = _clipped(4 * (np.int64(now[2 * x]) - 128 - means[x]))


@kernel()
def _count_familiar(
    planes: Array,
    half: Array,
    history: Array,
    top: int,
    left: int,
    shares: Array,
    same: Array,
    similar: Array,
) -> None:
    width, count = half.shape[2], history.shape[1]
    for y in range(half.shape[1]):
        red, green, blue = half[0, y], half[1, y], half[2, y]
        for k in range(count):
            rows = history[top + y, k]
            reds, greens, blues = rows[0][left:], rows[1][left:], rows[2][left:]
            for x in range(width):
                distance = max(
                    _apart(red[x], reds[x]), _apart(green[x], greens[x]), _apart(blue[x], blues[x])
                )
                same[x] += distance <= SAME
                similar[x] += distance <= SIMILAR
        for x in range(width):
            planes[7, y, x], planes[8, y, x] = shares[same[x]], shares[similar[x]]
            same[x] = similar[x] = 0
