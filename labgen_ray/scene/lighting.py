"""Sorting frames by their lighting, and the gains that bring them to one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from labgen_ray.core.arrays import Array, Plane
from labgen_ray.core.frames import evenly_spaced
from labgen_ray.scene.difference import DIFFERENT
from labgen_ray.scene.light import LEEWAY, NEGLIGIBLE, overall_gain, smooth_gain
from labgen_ray.scene.view import Appearance

SWITCH = 0.4
"""A gap in the frames' overall gains that only a switch makes. A gain alone does not bridge it."""
ABOUT_AS_LONG = 0.75
"""Of the longest lighting's frames. A brighter one that has this many is chosen instead."""
LEAST_SHARED = 0.1
"""A smaller share of the cells says too little about the whole picture."""
MUCH = 0.25
"""The share of a picture from which a difference is one of light or view, and no longer a thing."""


@dataclass(frozen=True)
class Relighting:
    gain: Array | None
    """To the chosen lighting."""
    strangeness: float
    """How far the frame's lighting is from that: 0 within it, and infinite if no gain leads there."""


@dataclass(frozen=True)
class Lighting:
    relightings: dict[int, Relighting]
    """For each frame that no earlier lighting owns."""

    @property
    def own(self) -> list[int]:
        """The frames in which objects can be found against its picture."""
        return [t for t, one in self.relightings.items() if one.strangeness < SWITCH - LEEWAY]

    @property
    def usable(self) -> list[int]:
        """Also those that can show what its own frames hide."""
        return [t for t, one in self.relightings.items() if one.strangeness < np.inf]


def sort_by_lighting(frames: dict[int, Appearance]) -> Iterator[Lighting]:
    """The one that lasts longest first, then that of the other frames, and so on."""
    while frames:
        yield (lighting := Lighting(dict(zip(frames, _relightings([*frames.values()]), strict=True))))
        own = {*(lighting.own or frames)}
        frames = {t: one for t, one in frames.items() if t not in own}


def choose_lighting(levels: Array) -> Array:
    """Which frames have the lighting that lasts longest, or the brightest that lasts about as long.

    Lights on or off is decided first, so that small drifts within either do not split its vote.
    """
    ordered = np.sort(levels)
    families = np.searchsorted(ordered[1:][np.diff(ordered) > SWITCH], levels, side="right")
    lengths = np.bincount(families)
    in_family = families == np.flatnonzero(lengths >= ABOUT_AS_LONG * lengths.max())[-1]

    alike = (np.abs(levels[:, None] - levels) <= LEEWAY) & in_family
    lengths = alike.sum(axis=1)
    longest = levels[alike[lengths.argmax()]].mean()
    brighter = (levels > longest + 2 * LEEWAY) & (lengths >= ABOUT_AS_LONG * lengths.max())
    if brighter.any():
        lengths *= brighter & (levels >= levels[brighter].max() - LEEWAY)
    return alike[lengths.argmax()]


def is_lit_otherwise(frame: Appearance, scene: Appearance, trusted: Plane | None) -> bool:
    """Whether the same things have colours that no smooth gain explains, as in infrared or by a lamp."""
    ratios, cells = frame.colours - scene.colours, ... if trusted is None else trusted
    brighter = np.exp(np.maximum(frame.colours, scene.colours))

    def differs(gain: Array) -> bool:
        return bool(np.mean((brighter * np.abs(ratios - gain))[cells].max(axis=-1) > DIFFERENT) > MUCH)

    return differs(overall_gain(ratios[cells])) and differs(smooth_gain(ratios, trusted))


def trusted_cells(frame: Appearance, scene: Appearance) -> Plane | None:
    """None if the frame is too dark or plain to match, or nearly hidden."""
    shared = frame.shared_cells(scene)
    return shared if shared.mean() >= LEAST_SHARED else None


def _relightings(frames: Sequence[Appearance]) -> list[Relighting]:
    """Against a real frame, because the median of a crowded video is tinted by the crowd."""

    def measured(reference: Appearance) -> tuple[Appearance, list[Plane | None], Array]:
        trusted, gains = [trusted_cells(frame, reference) for frame in frames], {}
        for t, (frame, cells) in enumerate(zip(frames, trusted, strict=True)):
            # Something close can pass for other light, but would not hold still.
            neighbours = [*frames[max(0, t - 1) : t], *frames[t + 1 : t + 2]]
            if cells is not None or frame is reference or any(map(frame.shares_a_backdrop, neighbours)):
                gains[t] = overall_gain((frame.colours - reference.colours)[... if cells is None else cells])
        nearest = np.abs(np.arange(len(frames))[:, None] - list(gains)).argmin(axis=1)
        return reference, trusted, np.array(list(gains.values()))[nearest]

    reference, trusted, overall = measured(_clearest(frames))
    chosen = choose_lighting(overall.mean(axis=1))
    if not chosen[frames.index(reference)]:
        reference, trusted, overall = measured(_clearest(list(compress(frames, chosen))))
    usual, relightings = np.median(overall[chosen], axis=0), []
    for frame, cells, gain in zip(frames, trusted, overall, strict=True):
        distance = float(np.abs(gain - usual).max())
        if distance > LEEWAY:
            gain = smooth_gain(frame.colours - reference.colours, cells)
        is_telling = cells is not None or distance > SWITCH  # or else it may just be hidden
        is_odd = is_telling and is_lit_otherwise(frame, reference, cells)
        undoing = np.array(usual - gain, ndmin=3) if distance >= NEGLIGIBLE else None
        relightings.append(Relighting(undoing, np.inf if is_odd else max(0, distance - LEEWAY)))
    return relightings


def _clearest(frames: Sequence[Appearance], candidates: int = 16) -> Appearance:
    """The one that shares the most cells with the others, in the same tint."""

    def agreement(one: Appearance, other: Appearance) -> int:
        ratios = (one.colours - other.colours)[one.shared_cells(other)]
        return int(np.sum(np.abs(ratios[:, 0] - ratios[:, 2]) < SWITCH))

    some = [frames[t] for t in evenly_spaced(len(frames), candidates)]
    return max(some, key=lambda one: sum(agreement(one, other) for other in some if other is not one))
