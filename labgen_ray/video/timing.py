"""When each of a series of pictures was taken, by its stack or by its EXIF."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from labgen_ray.storage.location import Location, for_each, natural_key
from labgen_ray.video.metadata import taken_at

PROBED = 3
"""If none of the first so many files has a time, the others are not opened for one."""


class Timed(NamedTuple):
    order: Sequence[int]
    """The pictures' places, the earliest first."""
    times: Sequence[float] | None = None
    """In that order: rising, and in seconds from the first."""
    notes: Sequence[str] = ()


def by_stacks(stored: Sequence[float | None]) -> Timed:
    """Where one stack follows another, the times run on."""
    order, times = range(len(stored)), [time for time in stored if time is not None]
    steps = np.diff(times)
    if len(times) < len(stored) or not (np.isfinite(steps).all() and (steps > 0).any()):
        return Timed(order)
    return Timed(order, np.r_[0, np.where(steps > 0, steps, np.median(steps[steps > 0])).cumsum()].tolist())


def by_exif(files: Sequence[Location]) -> Timed:
    """Files in the order of their names, as a folder or a wildcard gives them, are put in that of time."""
    order = list(range(len(files)))
    if not files[1:] or all(taken_at(file) is None for file in files[:PROBED]):
        return Timed(order)
    stored = list(for_each(taken_at, files))
    known = [time for time in stored if time is not None]
    if 2 * len(known) <= len(stored) or min(known) == max(known):
        return Timed(order)
    taken = known[:1]
    for time in stored:
        taken.append(taken[-1] if time is None else time)
    del taken[0]
    steps = np.diff(taken)
    if steps.min() < 0:
        if not _are_by_name(files):
            return Timed(order)
        # A camera's counter goes from 9999 to 1, maybe within one second.
        first = 1 + int(steps.argmin())
        order = sorted(order[first:] + order[:first], key=taken.__getitem__)
    lacking = [file.name for file, time in zip(files, stored, strict=True) if time is None]
    note = "{} of the photographs, such as {}, have no time, and count as taken with the one named before"
    times = _spread([taken[k] - min(taken) for k in order])
    return Timed(order, times, [note.format(len(lacking), name) for name in lacking[:1]])


def _are_by_name(files: Sequence[Location]) -> bool:
    """As we would sort them, or as a shell would in any language."""
    keys: list[Any] = [str, natural_key, lambda path: re.sub(r"[\W_]", "", path.casefold())]
    return any(all(key(a.path) <= key(b.path) for a, b in pairwise(files)) for key in keys)


def _spread(times: Sequence[float]) -> list[float]:
    """Most cameras note whole seconds, so those that share one are spread over it."""
    groups = [(time, len(list(alike))) for time, alike in groupby(times)]
    ends = [time for time, _ in groups[1:]] + [np.inf]
    return [
        time + min(1, end - time) * k / count
        for (time, count), end in zip(groups, ends, strict=True)
        for k in range(count)
    ]
