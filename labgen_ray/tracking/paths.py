"""From the joined pieces to a row for each identity and frame."""

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.tracking.bodies import WHOLE, axes_of
from labgen_ray.tracking.joining import Identities
from labgen_ray.tracking.pairing import spans
from labgen_ray.tracking.pieces import GAP_SIZES, Pieces

STATES = "seen", "touching", "bridged"
"""Alone, in one blob with others, or not seen at all."""
BRIDGED = STATES.index("bridged")
LONGEST_BRIDGE = 2.0
"""Seconds."""
DOUBTFUL = 0.9
"""A join with a lower chance is reported."""
ROWS = np.dtype(
    [
        *((name, np.int32) for name in ("frame", "track", "arena")),  # frames and arenas count from 0
        ("source", np.int64),  # its place among all that the follower gave
        ("place", np.float64, 2),
        ("box", np.float32, 4),
        *(
            (name, np.float32)
            for name in ("area", "length", "axis", "oblong", "taper", "changed", "confidence", "heading")
        ),
        ("state", np.uint8),
        ("is_doubt", np.bool_),  # at the end of a doubtful join
    ]
)


def paths_of(pieces: Pieces, identities: Identities, count: int | None) -> Array:
    """`ROWS`, by track and then by frame."""
    links, firsts = identities.links, identities.firsts
    numbers = np.zeros(len(pieces), int)
    numbers[firsts] = _numbers(pieces, firsts, count)
    for link in pieces.frames[links.arrives].argsort().tolist():
        numbers[links.after[link]] = numbers[links.before[link]]
    starts, ends = (pieces.earliest if count else pieces.first).copy(), pieces.latest.copy()
    starts[links.after], ends[links.before] = links.arrives, links.leaves
    chances, next_chances = np.ones((2, len(pieces)))
    chances[links.after] = identities.chances
    next_chances[:] = chances
    next_chances[links.before] = identities.chances

    used = np.flatnonzero(numbers)
    used = used[np.lexsort((pieces.frames[pieces.first[used]], numbers[used]))]
    owners, taken = spans(starts[used], ends[used] + 1)
    piece, bodies, rows = used[owners], pieces.rows[taken], np.zeros(len(taken), ROWS)
    _leave_alone(bodies, pieces.frames[taken])
    for name in ("arena", "place", "box", "area", "changed"):
        rows[name] = bodies[name]
    long, short, rows["axis"] = axes_of(bodies["spread"])
    rows["length"], rows["oblong"], rows["state"] = (
        pieces.sizes[taken],
        np.sqrt(long / short),
        bodies["is_touching"],
    )
    skews = bodies["skew"] * ~bodies["is_touching"][:, None] / rows["length"][:, None]
    rows["taper"] = skews[:, 0] * np.cos(rows["axis"]) + skews[:, 1] * np.sin(rows["axis"])
    rows["frame"], rows["track"], rows["source"] = pieces.frames[taken], numbers[piece], pieces.sources[taken]
    rows["confidence"] = np.where(taken > pieces.last[piece], next_chances[piece], chances[piece])
    rows["is_doubt"] = (taken == pieces.first[piece]) & (chances[piece] < DOUBTFUL)
    return _bridged(rows, pieces.times)


def _leave_alone(bodies: Array, frames: Array) -> None:
    """One whose companions have all been left out gets its whole blob back."""
    touching = np.flatnonzero(bodies["is_touching"])
    blobs = np.column_stack([frames[touching], bodies["whole"]["place"][touching]])
    _, which, counts = np.unique(blobs, return_inverse=True, return_counts=True, axis=0)
    bodies["is_touching"][alone := touching[counts[which] == 1]] = False
    for name in WHOLE.names or ():
        bodies[name][alone] = bodies["whole"][name][alone]


def _numbers(pieces: Pieces, firsts: Array, count: int | None) -> Array:
    """In the order of their coming, and then from the top. Counted ones have their arena's own range."""
    rows = (pieces.earliest if count else pieces.first)[firsts]
    arenas = pieces.rows["arena"][rows] * bool(count)
    order = np.lexsort((*pieces.rows["place"][rows].T, pieces.frames[rows], arenas))
    ranks = np.arange(len(order)) - np.searchsorted(arenas[order], arenas[order])
    return 1 + arenas * (count or 0) + ranks[order.argsort()]


def _bridged(rows: Array, times: Array) -> Array:
    before, after = rows[:-1], rows[1:]
    is_short = (before["track"] == after["track"]) & (
        times[after["frame"]] - times[before["frame"]] <= LONGEST_BRIDGE
    )
    is_short &= np.hypot(*(after["place"] - before["place"]).T) <= GAP_SIZES * before["length"]
    gaps, frames = spans(before["frame"] + 1, after["frame"] * is_short)
    before, after, bridges = before[gaps], after[gaps], after[gaps]
    shares = (frames - before["frame"]) / (after["frame"] - before["frame"])
    for name in ("place", "box", "area", "length"):
        bridges[name] = before[name] + ((after[name] - before[name]).T * shares).T
    bridges["frame"], bridges["state"], bridges["changed"], bridges["is_doubt"] = (
        frames,
        BRIDGED,
        np.nan,
        False,
    )
    return np.insert(rows, gaps + 1, bridges)
