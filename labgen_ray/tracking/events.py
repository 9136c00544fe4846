"""Spells of motion. An object that only flickers in one place, or rests there for long, is no event."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.tracking.objects import NO_KIND, MovingObject
from labgen_ray.tracking.paths import BRIDGED
from labgen_ray.tracking.summary import Zones
from labgen_ray.tracking.tracks import Tracks

STEP, LEAST_STEP = 0.25, 2
"""An object has moved once it is this share of its size away, and at least this many pixels."""
PAUSE_SECONDS, GAP_SECONDS = 30, 1
"""An event goes on through a pause of its object, and through a gap in which nothing is there."""
PAUSE_FRAMES, GAP_FRAMES = 10, 2.5
"""The same, where those are longer, as in a time-lapse."""
KINDS_IN_ORDER = "person", "vehicle", "animal", "other", None
"""Someone who walks a dog is an event with a person."""


class Event(NamedTuple):
    """Times and frames are those of its first and last frame. The box holds all that moved in it."""

    start: float
    end: float
    first_frame: int
    last_frame: int
    peak_area: int
    left: int
    top: int
    width: int
    height: int
    kind: str | None = None
    score: float | None = None
    """Of its tracks' kinds, the first in `KINDS_IN_ORDER`, and the best score of that kind."""
    zones: str | None = None
    """Those in which something moved, with commas between, if the setup has any."""

    def joined(self, other: Event) -> Event:
        first, last = min(self, other), max(self, other, key=lambda event: event.end)
        left, top = min(self.left, other.left), min(self.top, other.top)
        right = max(self.left + self.width, other.left + other.width)
        bottom = max(self.top + self.height, other.top + other.height)
        peak = max(self.peak_area, other.peak_area)
        return Event(
            first.start,
            last.end,
            first.first_frame,
            last.last_frame,
            peak,
            left,
            top,
            right - left,
            bottom - top,
            *min(self, other, key=lambda one: (KINDS_IN_ORDER.index(one.kind), -(one.score or 0)))[-3:-1],
        )


def counts_by_kind(kinds: Iterable[str | None]) -> dict[str, int]:
    counts = Counter(kinds)
    return {kind: counts[kind] for kind in KINDS_IN_ORDER if kind and counts[kind]}


def kinds_text(counts: Mapping[str, int]) -> str | None:
    return ", ".join(f"{kind}: {count}" for kind, count in counts.items()) or None


def as_row(one: Event) -> dict[str, Any]:
    """Without the columns that were not asked for."""
    return {name: value for name, value in one._asdict().items() if value is not None}


@dataclass
class _Stay:
    """A track since it last moved."""

    anchor: MovingObject
    spell: Event
    has_moved: bool


def events_of(tracks: Tracks, zones: Zones) -> list[Event]:
    finder, rows, kinds = EventFinder(), tracks.rows[tracks.rows["state"] != BRIDGED], tracks.kinds or {}
    for number, time, own in zip(
        tracks.numbers.tolist(), tracks.times.tolist(), replace(tracks, rows=rows).by_frame(), strict=True
    ):
        seen = rows[own]
        facts = seen["track"], seen["place"], seen["area"].round().astype(int), seen["box"].astype(int)
        finder.add(
            time,
            [
                MovingObject._make(
                    (number, time, track, *place, area, *box, "seen", 0, None, *kinds.get(track, NO_KIND))
                )
                for track, place, area, box in zip(*(one.tolist() for one in facts), strict=True)
            ],
        )
    events, numbers = finder.finish(), tracks.numbers[rows["frame"]]
    return [
        one._replace(zones=_zones_of(rows[(numbers >= one.first_frame) & (numbers <= one.last_frame)], zones))
        if zones
        else one
        for one in events
    ]


def _zones_of(rows: Array, zones: Zones) -> str:
    """Not those in which something only rests meanwhile."""
    places, starts = rows["place"], np.flatnonzero(np.diff(rows["track"], prepend=0))
    travels = np.hypot(*(np.maximum.reduceat(places, starts) - np.minimum.reduceat(places, starts)).T)
    does_move = travels > np.maximum(LEAST_STEP, STEP * np.minimum.reduceat(rows["area"], starts) ** 0.5)
    places = places[np.isin(rows["track"], rows["track"][starts[does_move]])]
    return ", ".join(name for name, holds in zones.items() if holds(places).any())


class EventFinder:
    def __init__(self) -> None:
        self._stays: dict[int, _Stay] = {}
        self._events: list[Event] = []
        self._time, self._interval = -math.inf, math.inf
        """The latest frame's, and the shortest so far between two."""

    def add(self, time: float, objects: Sequence[MovingObject]) -> None:
        self._time, self._interval = time, min(self._interval, (time - self._time) or math.inf)
        area = sum(
            one.area
            for one in objects
            if not (one.track in self._stays and self._is_long(self._stays[one.track]))
        )
        for one in objects:
            now = Event(
                time,
                time,
                one.frame,
                one.frame,
                max(area, one.area),
                one.left,
                one.top,
                one.width,
                one.height,
                one.kind,
                one.score,
            )
            stay = self._stays.setdefault(one.track, _Stay(one, now, has_moved=False))
            if math.hypot(one.x - stay.anchor.x, one.y - stay.anchor.y) > max(
                LEAST_STEP, STEP * one.area**0.5
            ):
                self._record(now if self._is_long(stay) else stay.spell.joined(now))
                self._stays[one.track] = _Stay(one, now, has_moved=True)
            else:
                stay.spell = stay.spell.joined(now)
        for track in [track for track, stay in self._stays.items() if time - stay.spell.end > self._gap]:
            self._leave(self._stays.pop(track))

    def finish(self) -> list[Event]:
        while self._stays:
            self._leave(self._stays.popitem()[1])
        return self._events

    @property
    def _gap(self) -> float:
        return max(GAP_SECONDS, GAP_FRAMES * self._interval)

    def _is_long(self, stay: _Stay) -> bool:
        pause = max(PAUSE_SECONDS, PAUSE_FRAMES * self._interval)
        return stay.spell.end - stay.spell.start > (pause if stay.has_moved else self._gap)

    def _leave(self, stay: _Stay) -> None:
        if stay.has_moved and not self._is_long(stay):
            self._record(stay.spell)

    def _record(self, event: Event) -> None:
        first = last = bisect_left(self._events, event.start - self._gap, key=lambda one: one.end)
        while last < len(self._events) and self._events[last].start <= event.end + self._gap:
            event, last = event.joined(self._events[last]), last + 1
        self._events[first:last] = [event]
