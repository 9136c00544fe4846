"""A row of results for each animal. The manual defines each."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.setups.schema import Point, Setup
from labgen_ray.tracking.headings import runs_of, velocities_of
from labgen_ray.tracking.paths import BRIDGED
from labgen_ray.tracking.tracks import Tracks

SMOOTHING = 0.2
"""The seconds over which a parabola is fitted to the places."""
STEP, LEAST_STEP = 0.05, 1.0
"""A move counts once it is this share of the body's length, and so many pixels. Less is jitter."""
IMMOBILE, FROZEN, LEAST_SPELL = 0.25, 0.01, 1.0
"""Lengths a second; the share of its pixels that change; and the seconds for which either must last."""
type Zones = Mapping[str, Callable[[Array], Array]]


def summary_of(tracks: Tracks, setup: Setup, zones: Zones) -> list[dict[str, Any]]:
    """By track, and then by time bin. A counted animal that was never found has its rows too."""
    own = {int(rows["track"][0]): rows for rows in tracks.each()}
    counted = range(1, 1 + (tracks.count or 0) * max(1, len(tracks.arenas)))
    summariser = _Summariser(tracks, setup, zones, tracks.durations)
    return [
        row for track in counted or own for row in summariser.rows(track, own.get(track, tracks.rows[:0]))
    ]


@dataclass(frozen=True)
class _Summariser:
    tracks: Tracks
    setup: Setup
    zones: Zones
    durations: Array

    def rows(self, track: int, rows: Array) -> Iterator[dict[str, Any]]:
        tracks, width, ruler = self.tracks, self.setup.bin, self.setup.ruler
        scale, unit = (ruler.cm / math.dist(ruler.start, ruler.to), "cm") if ruler else (1, "px")
        first, last = (0, len(tracks.times) - 1) if tracks.count else rows["frame"][[0, -1]]
        bins = ((tracks.times[first : last + 1] - tracks.times[0] + 1e-6) // (width or np.inf)).astype(int)
        own, frames = bins[rows["frame"] - first], np.bincount(bins)
        sums, speeds = self._measures(rows, scale)
        totals = {name: np.bincount(own, one, len(frames)) for name, one in sums.items()}
        np.maximum.at(tops := np.zeros(len(frames)), own, speeds)
        head: dict[str, Any] = {}
        if tracks.arenas:
            head["arena"] = tracks.arenas[(track - 1) // tracks.count if tracks.count else rows["arena"][0]]
        head["track"] = track
        if tracks.kinds is not None:
            head["kind"] = tracks.kinds.get(track, (None,))[0]
        for k in np.flatnonzero(frames).tolist():
            total = {name: float(one[k]) for name, one in totals.items()}
            seconds, distance, seen = total.pop("tracked"), total.pop("distance"), total.pop("seen")
            measures = {
                f"distance_{unit}": distance,
                f"mean_speed_{unit}_s": distance / (seconds or 1),
                f"top_speed_{unit}_s": float(tops[k]),
            } | {name: one if sums[name].dtype != bool else round(one) for name, one in total.items()}
            yield (
                head
                | ({"bin_start": round(float(tracks.times[0]) + k * width, 6)} if width else {})
                | {"seen_share": round(seen / int(frames[k]), 4), "tracked_s": round(seconds, 3)}
                | {name: round(one, 3) if seconds else None for name, one in measures.items()}
            )

    def _measures(self, rows: Array, scale: float) -> tuple[dict[str, Array], Array]:
        """What each row adds to each sum, and its speed."""
        rows, setup, durations = rows.copy(), self.setup, self.durations[rows["frame"]]
        runs, length = runs_of(rows), float(np.median(rows["length"])) if len(rows) else 0
        rows["place"] = places = _smoothed(rows["place"], runs, self.durations[-1])
        speeds = scale * np.hypot(
            *velocities_of(rows, self.tracks.times, self.durations[-1], seconds=SMOOTHING).T
        )
        is_slow = speeds < (setup.immobile or IMMOBILE * length * scale)
        is_calm = rows["changed"] <= (FROZEN if setup.frozen is None else setup.frozen) * rows["area"]
        marks = _marks(places, runs, max(LEAST_STEP, STEP * length))
        goes_on = runs[marks[:-1]] == runs[marks[1:]]
        starts, ends = marks[:-1][goes_on], marks[1:][goes_on]

        def at_the_ends(values: Array) -> Array:
            spread = np.zeros(len(rows), values.dtype)
            spread[ends] = values
            return spread

        sums = {
            "tracked": durations,
            "seen": rows["state"] != BRIDGED,
            "distance": at_the_ends(scale * np.hypot(*(places[ends] - places[starts]).T)),
            "immobile_s": _lasting(is_slow, runs, durations),
            "frozen_s": _lasting(is_slow & is_calm, runs, durations),
            "doubts": rows["is_doubt"],
        }
        for name, holds in self.zones.items():
            is_inside = holds(places)
            sums[f"zone_{name}_s"] = durations * is_inside
            sums[f"zone_{name}_entries"] = at_the_ends(is_inside[ends] & ~is_inside[starts])
        for name, line in setup.lines.items():
            ways = crossings(line, places[starts], places[ends])
            sums[f"line_{name}_to_left"], sums[f"line_{name}_to_right"] = (
                at_the_ends(ways < 0),
                at_the_ends(ways > 0),
            )
        return sums, speeds


def crossings(line: tuple[Point, Point], starts: Array, ends: Array) -> Array:
    """For each step, 1 if it crosses to the right, as seen along the line, -1 to the left, or 0."""

    def is_right(place: Array, start: Array, end: Array) -> Array:
        (x, y), (across, down) = (place - start).T, (end - start).T
        return across * y - down * x > 0

    one, other = np.array(line)
    is_between = is_right(one, starts, ends) != is_right(other, starts, ends)
    return is_between * (is_right(ends, one, other).astype(int) - is_right(starts, one, other))


def _smoothed(places: Array, runs: Array, interval: float) -> Array:
    """By Savitzky and Golay's filter, which rounds a corner far less than a mean does."""
    reach = min(len(places) // 2 - 1, round(SMOOTHING / 2 / (interval or np.inf)))
    if reach < 2:
        return places
    weights = np.linalg.pinv(np.vander(np.arange(-reach, reach + 1), 3))[-1]
    smooth = np.column_stack([np.convolve(one, weights, "same") for one in places.T])
    is_amid = np.pad(runs[: -2 * reach] == runs[2 * reach :], reach)
    return np.where(is_amid[:, None], smooth, places)


def _marks(places: Array, runs: Array, step: float) -> Array:
    """The rows at which it has got a `step` away from the mark before, and those at which a run begins."""
    marks, last, current = [], (0.0, 0.0), -1
    for k, (place, run) in enumerate(zip(places.tolist(), runs.tolist(), strict=True)):
        if run != current or math.dist(place, last) >= step:
            marks.append(k)
            last, current = place, run
    return np.array(marks, int)


def _lasting(holds: Array, runs: Array, durations: Array) -> Array:
    spells = runs + np.diff(holds, prepend=False).cumsum()
    return durations * (holds & (np.bincount(spells, durations)[spells] >= LEAST_SPELL - 1e-6))
