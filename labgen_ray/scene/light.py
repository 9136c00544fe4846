"""The one model of light: between two pictures of a scene, a gain per channel that is smooth in space.

Colours and gains are logarithms, on a coarse grid.
"""

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape, as_type, shape_of
from labgen_ray.core.pictures import halved_to
from labgen_ray.simd.compiling import kernel

GRID_CELLS = 2000
"""At most. Light has no finer detail that a gain could follow."""
DARK = 0.5
"""Levels that are added, so that black has a logarithm."""
AGREEMENT, LEEWAY = 0.03, 0.09
"""How near a cell must be to the overall gain to vote for it, and to the smooth gain to count for half."""
NEGLIGIBLE = 0.02
"""A smaller gain is noise, and is not applied."""
CLIPPED = 250
"""The level above which a value may have been cut off."""
REACH = 0.09
"""The share of a side over which the light is taken to be smooth."""
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + DARK)
_STEPS = 2 + int(np.ptp(_LOGARITHMS) / AGREEMENT)
_DOUBTS = 3 + np.abs(np.arange(-_STEPS, _STEPS + 1)).clip(max=6)
_DEPTHS = {np.dtype(np.uint8): cv2.CV_8U, np.dtype(np.uint16): cv2.CV_16U}


def colour_grid(picture: Image) -> Array:
    """(rows, columns, 3), of an 8-bit picture."""
    return cv2.LUT(halved_to(picture, GRID_CELLS), _LOGARITHMS)


def overall_gain(ratios: Array) -> Array:
    """The one on which most cells agree, so an object may cover over half of them. Ties go to the weaker."""
    ratios = ratios.reshape(-1, 3)
    steps = (ratios[:, 1] / AGREEMENT + _STEPS + 0.5).astype(np.intp)
    votes = np.convolve(np.bincount(steps, minlength=2 * _STEPS + 1), (1, 2, 1), "same") / _DOUBTS
    agrees = np.abs(steps - votes.argmax()) <= 1
    return agrees.astype(np.float32) @ ratios / np.float32(np.count_nonzero(agrees))


def smooth_gain(ratios: Array, trusted: Plane | None = None) -> Array:
    """It passes over objects. `trusted` marks cells that are known to show the scene in both pictures."""
    overall = overall_gain(ratios if trusted is None else ratios[trusted])
    field, reach = np.zeros_like(ratios), REACH * (ratios.size / 3) ** 0.5
    weighed = np.empty((*shape_of(ratios), 4), np.float32)
    for _ in range(2):
        _weigh(ratios, overall, field, weighed)
        if trusted is not None:
            weighed = (np.dstack([ratios - overall, trusted]) * trusted[..., None]).astype(
                np.float32
            ) + weighed / 8
        sums = cv2.GaussianBlur(weighed, (0, 0), reach)
        field = sums[..., :3] / (sums[..., 3:] + np.float32(0.02))
    return field + overall


def gain_between(seen: Array, empty: Array) -> Array | None:
    """How much brighter the first grid is, or None if that is next to nothing."""
    gain = smooth_gain(seen - empty)
    return gain if cv2.norm(gain, cv2.NORM_INF) > NEGLIGIBLE else None


def remoteness(ratios: Array) -> float:
    """Of two lightings. What one gain takes away counts least, since a picture can be relit."""
    level = np.median(ratios)
    return float(np.abs(ratios - level).mean() + 0.3 * abs(level))


@kernel()
def _weigh(ratios: Array, overall: Array, field: Array, weighed: Array) -> None:
    """What is left of each ratio, times its weight, and that weight. It is next to 0 on an object."""
    for y, x in np.ndindex(ratios.shape[0], ratios.shape[1]):
        miss = 0.0
        for channel in range(3):
            miss += (ratios[y, x, channel] - overall[channel] - field[y, x, channel]) ** 2 / (3 * LEEWAY**2)
        weighed[y, x, 3] = trust = 1 / (1 + miss**2) ** 2 + 1e-6
        for channel in range(3):
            weighed[y, x, channel] = trust * (ratios[y, x, channel] - overall[channel])


def relit(
    part: Image, gain: Array | None, whole: Shape | None = None, top: int = 0, left: int = 0, black: float = 0
) -> Image:
    """By a gain for the `whole` picture, in which the part has this corner. No gain changes `black`."""
    if gain is None:
        return part
    factors = np.exp(gain if part.ndim == 3 else gain[..., 1])
    if whole in (None, shape_of(part)):
        factors = cv2.resize(factors, part.shape[1::-1])
    else:
        y, x = np.divide(shape_of(gain), whole)
        places = np.array([[x, 0, x * (left + 0.5) - 0.5], [0, y, y * (top + 0.5) - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        factors = cv2.warpAffine(
            factors, places, part.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
    if black or part.dtype not in _DEPTHS:
        return as_type(part * factors + black * (1 - factors), part.dtype)
    return cv2.multiply(part, factors, dtype=_DEPTHS[part.dtype])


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
