"""Lighting changes: choose one lighting, and bring the other frames to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, as_type, shape_of
from labgen_ray.core.frames import evenly_spaced
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import grey, shrink, stretch, wide_median

PIXELS = 160 * 120
GRID_PIXELS = 40 * 30
SAME_LIGHTING = 0.08
"""Lightings are told apart by the logarithm of their gain, so this is about 8%."""
SWITCH = 0.4
NEGLIGIBLE = 0.025
ABOUT_AS_LONG = 0.75
DARK = 32
"""Levels that are added when two frames are compared, so that noise in the dark is no difference."""
MIN_CORRELATION = 0.85
MIN_SHARED = 0.1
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
    readings = list(in_parallel(_Reading, frames, threads))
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


class _Reading:
    """A frame's coarse colours, and its fine texture, which tells the scene from something in front of it."""

    def __init__(self, frame: Image) -> None:
        small = shrink(frame, PIXELS)
        levels = grey(small).astype(np.float32)
        self.colours = np.log(shrink(small.astype(np.float32), GRID_PIXELS) + 0.5)
        self._detail = levels - cv2.blur(levels, (5, 5))
        self._energy = self._around(self._detail**2)
        self._unclipped = shrink((levels > 250).astype(np.float32), GRID_PIXELS) < 0.1

    def shares_with(self, other: _Reading) -> Plane:
        """Where both show the same texture."""
        correlation = self._around(self._detail * other._detail) / np.sqrt(
            self._energy * other._energy + 0.25
        )
        return (correlation > MIN_CORRELATION) & self._unclipped & other._unclipped

    def resembles(self, other: _Reading) -> bool:
        ours, theirs = (np.log(np.exp(one.colours) + DARK) for one in (self, other))
        return bool(np.median(np.abs(ours - theirs)) < SAME_LIGHTING / 2)

    @staticmethod
    def _around(plane: Plane) -> Plane:
        return cv2.blur(shrink(plane, GRID_PIXELS), (3, 3))


def _is_like_its_surroundings(ratios: Array) -> Plane:
    """Without texture to go by, a thing would be taken for a patch of light, and half evened out."""
    is_like = np.abs(ratios - wide_median(ratios)).max(axis=2) < THING
    return is_like if is_like.mean() >= MIN_SHARED else np.ones_like(is_like)


def _log_gains(readings: Sequence[_Reading], candidates: Sequence[_Reading]) -> tuple[Array, Array]:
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
            if reading is not reference and not any(map(reading.resembles, neighbours)):
                continue
            shared = _is_like_its_surroundings(ratios)
        overall[t] = np.median(ratios[shared], axis=0)
        weights = shared.astype(np.float32)
        rest = cv2.GaussianBlur((ratios - overall[t]) * weights[..., None], (0, 0), 2)
        local[t] = rest / (cv2.GaussianBlur(weights, (0, 0), 2)[..., None] + 0.01)
    measured = np.flatnonzero(~np.isnan(overall[:, 0]))
    nearest = measured[np.abs(np.arange(len(readings))[:, None] - measured).argmin(axis=1)]
    return overall[nearest], local
