"""The light of one frame, against that of the scene."""

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Shape, shape_of
from labgen_ray.core.pictures import halved_to
from labgen_ray.simd.compiling import kernel

GRID_CELLS = 2000
DARK = 4
"""Levels that are added, so that noise in the dark is no large ratio."""
AGREEMENT, LEEWAY, NEGLIGIBLE = 0.03, 0.09, 0.015
"""In the logarithm of a gain."""
CLIPPED = 250
"""The level above which a value may have been cut off."""
STEPS = 145
"""Of `AGREEMENT`, from no gain to more than any that 8 bits can show."""
REACH = 0.09
"""The share of a side over which the light is taken to be smooth."""
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + DARK)
_DOUBTS = 3 + np.abs(np.arange(-STEPS, STEPS + 1)).clip(max=6)


def colour_grid(picture: Image) -> Array:
    """(rows, columns, 3): the logarithms of its coarse colours."""
    return cv2.LUT(halved_to(picture, GRID_CELLS), _LOGARITHMS)


def log_gain(seen: Array, empty: Array) -> Array | None:
    """A smooth grid of how much brighter the frame is, or None if that is next to nothing.

    The overall gain is the one on which most cells agree, so an object may cover more than half of them.
    """
    ratios = seen - empty
    overall = _commonest(ratios.reshape(-1, 3))
    field, reach = np.zeros_like(ratios), REACH * (ratios.size / 3) ** 0.5
    weighed = np.empty((*shape_of(ratios), 4), np.float32)
    for _ in range(2):
        _trust(ratios, overall, field, weighed)
        field = _means(cv2.GaussianBlur(weighed, (0, 0), reach))
    field += overall
    return field if cv2.norm(field, cv2.NORM_INF) > NEGLIGIBLE else None


def _commonest(ratios: Array) -> Array:
    """Of two gains that are about as common, the one that changes less."""
    steps = (ratios[:, 1] / AGREEMENT + STEPS + 0.5).astype(np.intp)
    votes = np.convolve(np.bincount(steps, minlength=2 * STEPS + 1), (1, 2, 1), "same") / _DOUBTS
    agrees = np.abs(steps - votes.argmax()) <= 1
    return agrees.astype(np.float32) @ ratios / np.float32(np.count_nonzero(agrees))


@kernel()
def _trust(ratios: Array, overall: Array, field: Array, weighed: Array) -> None:
    """What is left of each ratio, times its weight, and that weight. It is next to 0 on an object."""
    for y, x in np.ndindex(ratios.shape[0], ratios.shape[1]):
        miss = 0.0
        for channel in range(3):
            miss += (ratios[y, x, channel] - overall[channel] - field[y, x, channel]) ** 2 / (3 * LEEWAY**2)
        weighed[y, x, 3] = trust = 1 / (1 + miss**2) ** 2 + 1e-6
        for channel in range(3):
            weighed[y, x, channel] = trust * (ratios[y, x, channel] - overall[channel])


def _means(weighed: Array) -> Array:
    return weighed[..., :3] / (weighed[..., 3:] + np.float32(0.02))


def without_gain(
    part: Image, empty: Image, gain: Array | None, whole: Shape | None = None, top: int = 0, left: int = 0
) -> Image:
    """A frame in the scene's light. A clipped value says only "at least this", so it may be the scene's."""
    if gain is None:
        return part
    dimmed = relit(part, -gain, whole, top, left)
    if gain.max() < LEEWAY:
        return dimmed
    return cv2.max(dimmed, empty & cv2.threshold(part, CLIPPED, 255, cv2.THRESH_BINARY)[1])


def relit(part: Image, gain: Array | None, whole: Shape | None = None, top: int = 0, left: int = 0) -> Image:
    """By a grid of logarithms that covers the `whole` picture, in which the part has this corner."""
    if gain is None:
        return part
    if whole in (None, shape_of(part)):
        factors = cv2.resize(np.exp(gain), part.shape[1::-1])
    else:
        y, x = np.divide(shape_of(gain), whole)
        places = np.array([[x, 0, x * (left + 0.5) - 0.5], [0, y, y * (top + 0.5) - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        factors = cv2.warpAffine(
            np.exp(gain), places, part.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
    return cv2.multiply(part, factors, dtype=cv2.CV_8U)
