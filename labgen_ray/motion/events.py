"""Spells of motion. An object that only flickers in one place, or rests there for long, is no event."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from labgen_ray.motion.moments import MovingObject

STEP, LEAST_STEP = 0.25, 2
"""An object has moved once it is this share of its size away, and at least this many pixels."""
PAUSE_SECONDS, GAP_SECONDS = 30, 1
"""An event goes on through a pause of its object, and through a gap in which nothing is there."""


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

    def joined(self, other: "Event") -> "Event":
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
        )


@dataclass
class _Stay:
    """A track since it last moved."""

    anchor: MovingObject
    spell: Event
    has_moved: bool

    @property
    def is_long(self) -> bool:
        return self.spell.end - self.spell.start > (PAUSE_SECONDS if self.has_moved else GAP_SECONDS)


class EventFinder:
    def __init__(self) -> None:
        self._stays: dict[int, _Stay] = {}
        self._events: list[Event] = []

    def add(self, time: float, objects: Sequence[MovingObject]) -> None:
        area = sum(
            one.area for one in objects if not (one.track in self._stays and self._stays[one.track].is_long)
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
            )
            stay = self._stays.setdefault(one.track, _Stay(one, now, has_moved=False))
            if math.hypot(one.x - stay.anchor.x, one.y - stay.anchor.y) > max(
                LEAST_STEP, STEP * one.area**0.5
            ):
                self._record(now if stay.is_long else stay.spell.joined(now))
                self._stays[one.track] = _Stay(one, now, has_moved=True)
            else:
                stay.spell = stay.spell.joined(now)
        for track in [track for track, stay in self._stays.items() if time - stay.spell.end > GAP_SECONDS]:
            self._leave(self._stays.pop(track))

    def finish(self) -> list[Event]:
        while self._stays:
            self._leave(self._stays.popitem()[1])
        return self._events

    def _leave(self, stay: _Stay) -> None:
        if stay.has_moved and not stay.is_long:
            self._record(stay.spell)

    def _record(self, event: Event) -> None:
        first = last = bisect_left(self._events, event.start - GAP_SECONDS, key=lambda one: one.end)
        while last < len(self._events) and self._events[last].start <= event.end + GAP_SECONDS:
            event, last = event.joined(self._events[last]), last + 1
        self._events[first:last] = [event]
