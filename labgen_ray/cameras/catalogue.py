"""A camera's recordings, and the periods that they are grouped into."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from labgen_ray.cameras.naming import time_name
from labgen_ray.core.digest import digest
from labgen_ray.setups.schema import NO_SETUP, Setup
from labgen_ray.storage.location import Location


@dataclass(frozen=True, slots=True)
class Recording:
    file: Location
    start: float
    stamp: str
    arrived: float
    label: str


@dataclass(frozen=True)
class Camera:
    name: str
    recordings: Sequence[Recording]
    """By time. They are the recent ones, and those of the older periods that need another look."""
    since: float = -math.inf
    """From when on all were listed."""
    in_the_future: int = 0
    """Files that wait until their time has come."""
    clock_went_back: float = 0
    """The seconds by which the file that was written last is dated before the newest."""
    setup: Setup = field(default_factory=lambda: NO_SETUP)

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, str(self)

    def __str__(self) -> str:
        return f"cameras/{self.name}"


def stamp_of(recordings: Sequence[Recording]) -> str:
    return digest([(one.file.name, one.start, one.stamp) for one in recordings])


@dataclass(frozen=True)
class Schedule:
    seconds: int
    repeats: bool
    """A picture for every such period, not only for the last."""

    def start_of(self, time: float) -> float:
        """Of the period that a file from this time is, or would be, the last of."""
        return time // self.seconds * self.seconds if self.repeats else time - self.seconds

    def periods(self, camera: Camera) -> dict[str, list[Recording]]:
        """By name, the oldest first. A file belongs to the period in which it starts."""
        if self.repeats:
            groups = groupby(camera.recordings, lambda one: self.start_of(one.start))
            return {time_name(start): list(group) for start, group in groups}
        return {
            time_name(newest.start): [
                one for one in camera.recordings if one.start > self.start_of(newest.start)
            ]
            for newest in camera.recordings[-1:]
        }
