"""Lighting changes: choose one lighting, and bring the other frames to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, as_type, shape_of
from labgen_ray.core.frames import evenly_spaced
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import stretch, wide_median
from labgen_ray.scene.texture import MIN_SHARED, Texture

SAME_LIGHTING = 0.08
"""Lightings are told apart by the logarithm of their gain, so this is about 8%."""
SWITCH = 0.4
NEGLIGIBLE = 0.025
ABOUT_AS_LONG = 0.75
DARK = 32
"""Levels that are added when two frames are compared, so that noise in the dark is no difference."""
OTHER_LIGHT = 0.3
"""The strangeness from which a gain no longer brings a frame close enough to find objects in it."""
THING = 0.2
REFERENCE_CANDIDATES = 16
_DEPTHS = {np.dtype(np.uint8): cv2.CV_8U, np.dtype(np.uint16): cv2.CV_16U}


@dataclass(frozen=True)
class Relighting:
    gain: Array
    """(rows, columns, 3), smooth over the picture."""
    strangeness: float
    """How far the frame's lighting was from the chosen one; 0 within it."""

    def apply(self, frame: Image, black: float = 0) -> Image:
        """`black` is the value that no gain changes."""
        gain = stretch(self.gain if frame.ndim == 3 else self.gain.mean(axis=2), shape_of(frame))
        if black or frame.dtype not in _DEPTHS:
            return as_type(frame * gain + black * (1 - gain), frame.dtype)
        return cv2.multiply(frame, gain, dtype=_DEPTHS[frame.dtype])


def find_lighting(frames: Sequence[Image], threads: int = 1) -> list[Relighting | None]:
    """None for a frame that already has the chosen lighting."""
    return _relightings(list(in_parallel(Texture, frames, threads)))


def _relightings(readings: Sequence[Texture]) -> list[Relighting | None]:
    overall, _ = _log_gains(readings, readings)
    chosen = choose_lighting(overall.mean(axis=1))
    overall, local = _log_gains(
        readings, [reading for reading, lit in zip(readings, chosen, strict=True) if lit]
    )
    overall -= np.median(overall[chosen], axis=0)

    relightings: list[Relighting | None] = []
    for gain, unevenness in zip(overall, local, strict=True):
        strangeness = max(0.0, float(np.abs(gain).max()) - SAME_LIGHTING)
        field = gain + unevenness if strangeness else gain.reshape(1, 1, 3)
        needed = np.abs(gain).max() >= NEGLIGIBLE
        relightings.append(Relighting(np.exp(-field).astype(np.float32), strangeness) if needed else None)
    return relightings


class Lighting(NamedTuple):
    """Its frames, by their places among those that were sorted."""

    own: list[int]
    usable: list[int]
    """Also those that a gain can bring to it, and so can show what its own frames hide."""
    typical: int


def sort_by_lighting(frames: Sequence[Image]) -> Iterator[Lighting]:
    """The one that `find_lighting` chooses first, then that of the other frames, and so on."""
    textures, rest = list(map(Texture, frames)), list(range(len(frames)))
    while rest:
        found = zip(rest, _relightings([textures[t] for t in rest]), strict=True)
        near = [t for t, one in found if not one or one.strangeness < OTHER_LIGHT] or rest
        colours = np.array([textures[t].colours for t in near])
        typical = near[np.abs(colours - np.median(colours, axis=0)).mean(axis=(1, 2, 3)).argmin()]
        odd = {t for t in near if textures[t].is_lit_otherwise(textures[typical])}
        own = [t for t in near if t not in odd]
        yield Lighting(own, [t for t in rest if t not in odd], typical)
        rest = [t for t in rest if t not in own]


def choose_lighting(levels: Array) -> Array:
    """Which frames have the lighting that lasts longest, or the brightest that lasts about as long.

    Lights on or off is decided first, so that small drifts within either do not split its vote.
    """
    ordered = np.sort(levels)
    families = np.searchsorted(ordered[1:][np.diff(ordered) > SWITCH], levels, side="right")
    lengths = np.bincount(families)
    in_family = families == np.flatnonzero(lengths >= ABOUT_AS_LONG * lengths.max())[-1]

    alike = (np.abs(levels[:, None] - levels) <= SAME_LIGHTING) & in_family
    lengths = alike.sum(axis=1)
    longest = levels[alike[lengths.argmax()]].mean()
    brighter = (levels > longest + 2 * SAME_LIGHTING) & (lengths >= ABOUT_AS_LONG * lengths.max())
    if brighter.any():
        lengths *= brighter & (levels >= levels[brighter].max() - SAME_LIGHTING)
    return alike[lengths.argmax()]


def _look_alike(first: Texture, second: Texture) -> bool:
    ours, theirs = (np.log(np.exp(one.colours) + DARK) for one in (first, second))
    return bool(np.median(np.abs(ours - theirs)) < SAME_LIGHTING / 2)


def _is_like_its_surroundings(ratios: Array) -> Plane:
    """Without texture to go by, a thing would be taken for a patch of light, and half evened out."""
    is_like = np.abs(ratios - wide_median(ratios)).max(axis=2) < THING
    return is_like if is_like.mean() >= MIN_SHARED else np.ones_like(is_like)


def _log_gains(readings: Sequence[Texture], candidates: Sequence[Texture]) -> tuple[Array, Array]:
    """Per frame and channel, against the clearest candidate: overall, and the rest on a coarse grid.

    The reference is a real frame because the median of a crowded video is tinted by the crowd.
    """
    some = [candidates[index] for index in evenly_spaced(len(candidates), REFERENCE_CANDIDATES)]
    reference = max(
        some, key=lambda one: sum(one.shares_with(other).sum() for other in some if other is not one)
    )
    overall = np.full((len(readings), 3), np.nan)
    local = np.zeros((len(readings), *reference.colours.shape), np.float32)
    for t, reading in enumerate(readings):
        ratios, shared = reading.colours - reference.colours, reading.shares_with(reference)
        if shared.mean() < MIN_SHARED:
            # Too dark or plain to match, or hidden by something close, which would not hold still.
            neighbours = [*readings[max(0, t - 1) : t], *readings[t + 1 : t + 2]]
            if reading is not reference and not any(_look_alike(reading, one) for one in neighbours):
                continue
            shared = _is_like_its_surroundings(ratios)
        overall[t] = np.median(ratios[shared], axis=0)
        weights = shared.astype(np.float32)
        rest = cv2.GaussianBlur((ratios - overall[t]) * weights[..., None], (0, 0), 2)
        local[t] = rest / (cv2.GaussianBlur(weights, (0, 0), 2)[..., None] + 0.01)
    measured = np.flatnonzero(~np.isnan(overall[:, 0]))
    nearest = measured[np.abs(np.arange(len(readings))[:, None] - measured).argmin(axis=1)]
    return overall[nearest], local
