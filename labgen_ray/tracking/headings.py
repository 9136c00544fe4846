"""Which way each object faces."""

import numpy as np

from labgen_ray.core.arrays import Array


def runs_of(rows: Array) -> Array:
    """For `ROWS`, a number that grows wherever a track begins or has a gap."""
    return np.cumsum((np.diff(rows["track"], prepend=0) != 0) | (np.diff(rows["frame"], prepend=0) != 1))


def velocities_of(rows: Array, times: Array, interval: float, *, seconds: float = 0.2) -> Array:
    """Per second, between the rows that are half of these `seconds` before and after each, or next to it."""
    runs, own, clock = runs_of(rows), np.arange(len(rows)), times[rows["frame"]]
    reach = max(1, round(seconds / 2 / (interval or np.inf)))
    early = np.maximum(own - reach, np.searchsorted(runs, runs))
    late = np.minimum(own + reach, np.searchsorted(runs, runs, "right") - 1)
    spans = clock[late] - clock[early]
    return (rows["place"][late] - rows["place"][early]) / np.where(spans > 0, spans, np.inf)[:, None]


def headings_of(
    rows: Array,
    times: Array,
    *,
    slow: float = 0.25,
    oblong: float = 1.3,
    lengthwise: float = 0.8,
    way: float = 0.1,
) -> Array:
    """Degrees from the right, with 90 up, or NaN.

    For those that travel along their long axis, it is that axis. The front is the end that leads, and the
    video also shows whether that is the thinner or the thicker one. For others, such as people seen from the
    side, it is the direction of travel.

    slow: lengths a second, below which there is no direction of travel.
    oblong: the ratio of length to width, below which there is no axis.
    lengthwise: the share of its travel that is along the axis.
    way: lengths by which one end must lead, while the axis is followed without a break.
    """
    interval = float(np.median(np.diff(times))) if len(times) > 1 else 0
    velocities = velocities_of(rows, times, interval) / rows["length"][:, None]
    speeds, is_oblong = np.hypot(*velocities.T), rows["oblong"] > oblong
    axes = np.unwrap(rows["axis"].astype(float), period=np.pi)
    forward = (velocities[:, 0] * np.cos(axes) + velocities[:, 1] * np.sin(axes)) * (speeds > slow)
    along, travel = (np.bincount(rows["track"], one * (speeds > slow)) for one in (np.abs(forward), speeds))
    along, travel = (
        along + along.mean(),
        travel + travel.mean(),
    )  # one that rests is taken to be like the rest
    tapers = rows["taper"] * np.cos(axes - rows["axis"])
    agreement = (tapers * forward).sum() / (np.abs(tapers * forward).sum() + 1e-9)
    forward += np.sign(tapers) * agreement**3
    is_break = (np.abs(np.diff(axes, prepend=0)) > np.pi / 4) | ~is_oblong | ~np.roll(is_oblong, 1)
    spells = runs_of(rows) + is_break.cumsum()
    leads = np.bincount(spells, forward * np.diff(times, append=times[-1])[rows["frame"]])[spells]
    fronts = np.where(np.abs(leads) > way, axes + np.pi * (leads < 0), np.nan)
    courses = np.where(speeds > slow, np.arctan2(velocities[:, 1], velocities[:, 0]), np.nan)
    return (
        -np.degrees(np.where((along > lengthwise * travel)[rows["track"]] & is_oblong, fronts, courses)) % 360
    )
