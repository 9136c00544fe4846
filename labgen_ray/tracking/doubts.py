"""What a user should know before trusting some tracks."""

from collections.abc import Sequence

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.tracking.tracks import Tracks

MOST_LISTED = 5
"""Places in one warning."""
LEAST_SURPLUS = 1.0
"""Seconds in a row for which there are too many, before that is more than a passing reflection."""


def count_notes(tracks: Tracks) -> list[str]:
    if not tracks.count:
        return []
    lacking, surplus, durations = [], [], tracks.durations
    for arena, name in enumerate(tracks.arenas or [""]):
        where = f"in arena {name}, " * bool(name)
        found, more = (
            np.bincount(rows["frame"][rows["arena"] == arena], minlength=len(durations))
            for rows in (tracks.rows, tracks.strays)
        )
        if spells := _spells(found < tracks.count, durations):
            lacking.append(
                where + _when(spells, tracks, f", with as few as {found.min()}" * (tracks.count > 1))
            )
        spells = _spells((more > 0) & (found == tracks.count), durations)
        if spells := [one for one in spells if one[0] >= LEAST_SURPLUS]:
            surplus.append(where + _when(spells, tracks, ""))
    problems = {
        f"the count of {tracks.count} is not met": lacking,
        f"more moved than the count of {tracks.count}, and was left out": surplus,
    }
    return [f"{problem}: {_listed(places, '; ')}" for problem, places in problems.items() if places]


def identity_notes(tracks: Tracks) -> list[str]:
    doubts = tracks.rows[tracks.rows["is_doubt"]]
    places = [
        f"track {one['track']} before frame {tracks.numbers[one['frame']]}"
        for one in doubts[np.argsort(doubts["frame"], stable=True)]
    ]
    return [f"identities may have been confused, so check the overlay: {_listed(places, ', ', 12)}"] * bool(
        places
    )


def _spells(holds: Array, durations: Array) -> list[tuple[float, int, int]]:
    """Each one's seconds, first frame and last frame."""
    edges = np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [(durations[start:stop].sum(), start, stop - 1) for start, stop in edges]


def _when(spells: Sequence[tuple[float, int, int]], tracks: Tracks, detail: str) -> str:
    _, first, last = max(spells)
    if last - first + 1 == len(tracks.times):
        return f"throughout{detail}"
    longest = "at the longest " * bool(spells[1:])
    total = sum(seconds for seconds, *_ in spells)
    return f"for {total:.2f} s{detail}, {longest}from frame {tracks.numbers[first]} to {tracks.numbers[last]}"


def _listed(places: Sequence[str], comma: str, most: int = MOST_LISTED) -> str:
    return comma.join([*places[:most], *[f"and {len(places) - most} more"] * (len(places) > most)])
