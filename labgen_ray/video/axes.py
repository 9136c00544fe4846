"""A microscope's pictures can run along several axes. A video has one, so the others must be picked."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from labgen_ray.errors import SettingsError, VideoError

TIME, CHANNEL, DEPTH, POSITION, UNNAMED = "time", "channel", "z", "position", "axis"
NAMES = {"T": TIME, "C": CHANNEL, "Z": DEPTH, "P": POSITION, "R": POSITION}
MOST_CHANNELS = 6
"""Of a lone stack. Writers call a plain stack's pages channels or positions unless they are told better."""
_SECONDS = {"s": 1, "sec": 1, "second": 1, "ms": 1e-3, "msec": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
_SECONDS |= {"min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400}
_IN_A_NAME = {TIME: "time|t", CHANNEL: "channel|ch|c|w", DEPTH: "z", POSITION: "position|pos|xy|p|s"}


class Coordinates(NamedTuple):
    """Of one picture."""

    axes: Mapping[str, int] = {}
    time: float | None = None
    """In seconds, from any origin."""


def seconds_of(amount: str | float | None, unit: str | None) -> float | None:
    unit = (unit or "s").lower()
    factor = _SECONDS.get(unit) or _SECONDS.get(unit.removesuffix("s"))
    return None if amount is None or factor is None else float(amount) * factor


def axes_in_names(stems: Sequence[str]) -> list[dict[str, int]]:
    """As in `well_t001_c2`. They count only if several files share a time."""
    found = [
        {
            axis: int(match[1])
            for axis, words in _IN_A_NAME.items()
            if (match := re.search(rf"(?<![a-z])(?:{words})(\d+)", stem.lower()))
        }
        for stem in stems
    ]
    times = {one.get(TIME) for one in found}
    return found if None not in times and len(times) < len(stems) else [{} for _ in stems]


def picked(
    name: str, pictures: Sequence[Mapping[str, int]], pick: str | None, *, is_one_file: bool
) -> list[int]:
    """The places of those that make the video."""
    values = {
        axis: sorted({one.get(axis, 0) for one in pictures})
        for axis in dict.fromkeys(axis for one in pictures for axis in one)
    }
    sizes = {axis: len(some) for axis, some in values.items() if some[1:]}
    layout = " × ".join(
        f"{size} {axis if axis.startswith(UNNAMED) else axis[0].upper()}" for axis, size in sizes.items()
    )
    wishes = dict(wish.split("=") for wish in pick.split(",")) if pick else {}
    for axis, wish in wishes.items():
        if axis not in values or (wish != "all" and int(wish) > len(values[axis])):
            raise SettingsError(f"pick: {name} has no {axis} {wish}" + f", only {layout}" * bool(sizes))
    free = [axis for axis in sizes if axis not in wishes]
    # The frames run along time, or else along the first axis that may stand for it.
    along = [axis for axis in free if axis == TIME or axis.startswith(UNNAMED)]
    if is_one_file:
        along += [axis for axis in free if axis == DEPTH or sizes[axis] > MOST_CHANNELS]
    if mixed := [axis for axis in free if axis not in ([TIME] if TIME in free else along[:1])]:
        example = ",".join([*filter(None, [pick]), *(f"{axis}=1" for axis in mixed)])
        raise VideoError(
            f"{name} is more than one video ({layout}{'' if is_one_file else ', in several files'}). "
            f"Choose one with --pick {example}, or pick={example} in a job. "
            f"{mixed[0]}=all takes them all as frames"
        )
    wanted = {axis: values[axis][int(wish) - 1] for axis, wish in wishes.items() if wish != "all"}
    kept = [k for k, one in enumerate(pictures) if all(one.get(a, 0) == v for a, v in wanted.items())]
    if not kept:
        raise SettingsError(f"pick: {name} has no picture with {pick}")
    if len({pictures[k].get(TIME) for k in kept} - {None}) == len(kept):
        kept.sort(key=lambda k: pictures[k][TIME])
    return kept
