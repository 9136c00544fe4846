"""Pieces are joined into identities over the whole video, as one assignment problem.

Each piece's end goes to a piece's start, to its own start if it is left out, or to a sink.
"""

from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Array, Shape
from labgen_ray.tracking.links import Links, possible_links
from labgen_ray.tracking.looks import Looks
from labgen_ray.tracking.pairing import cheapest_permutation
from labgen_ray.tracking.pieces import LASTING, Pieces

ROUNDS = 3
"""Each knows the looks of short pieces better, from their neighbours in the round before."""
WORTH = 25.0
"""Of a second in which something is seen, as a cost."""
RESTING = 0.3
"""The share of that, if it never moves, as a dropping or a flicker does not."""
CAUTION = 2
"""Log-odds are divided by this for a chance, since motion, size and looks are not independent."""
type _Pairs = tuple[Array, Array, Array]
"""Rows, columns and costs. Rows are the pieces' ends and then sources; columns are starts and then sinks."""


@dataclass(frozen=True)
class Identities:
    firsts: Array
    """The piece with which each begins."""
    links: Links
    chances: Array
    """That each link is right."""


def join(pieces: Pieces, shape: Shape, count: int | None, bulk: float | None = None) -> Identities:
    """`bulk` is that of a usual one of the counted animals."""
    links, looks, size = possible_links(pieces, count), Looks(pieces), len(pieces)
    terms = _for_animals(pieces, links, count, bulk) if count else _for_passers_by(pieces, shape)
    order = pieces.frames[pieces.first].argsort()
    (previous, following), trusts = np.full((2, size), -1), np.zeros((2, size))
    for _ in range(ROUNDS):
        ends, before = looks.along(order, previous, trusts[0], looks.ends)
        heads, after = looks.along(order[::-1], following, trusts[1], looks.heads)
        known = np.minimum(before[links.before], after[links.after])
        costs = links.costs + looks.costs(ends[links.before] - heads[links.after], known) - terms.gains
        chosen = terms.solved(links, costs)
        taken = links[chosen[links.before] == links.after]
        chances = _chances(links, costs, terms, chosen[:size], may_end=not count)[taken.before]
        previous[:] = following[:] = -1
        previous[taken.after], following[taken.before] = taken.before, taken.after
        trusts[0, taken.after] = trusts[1, taken.before] = (2 * chances - 1).clip(min=0) ** 2
    return Identities(chosen[size:][chosen[size:] < size], taken, chances)


@dataclass(frozen=True)
class _Terms:
    coming: Array
    going: Array
    """For each piece, the cost of an identity's beginning with it, and of its ending with it."""
    gains: Array | float
    """Of each link."""
    leaving_out: Array
    slots: list[_Pairs] | None = None
    """If the number of sources and sinks is fixed."""

    def solved(self, links: Links, costs: Array) -> Array:
        """Each row's column."""
        size, own = len(self.coming), np.arange(len(self.coming))
        if self.slots:
            pairs = [(links.before, links.after, costs), (own, own, self.leaving_out), *self.slots]
        else:
            # Each piece has a source and a sink, and those that are not needed mirror the links. The solver
            # is far quicker without hopeless links, and if the two halves share the costs.
            is_useful = costs < self.going[links.before] + self.coming[links.after]
            before, after = (np.append(one[is_useful], own) for one in (links.before, links.after))
            halves = (
                np.append(costs[is_useful], np.minimum(self.leaving_out, self.coming + self.going + 1)) / 2
            )
            pairs = [
                (before, after, halves),
                (size + after, size + before, halves),
                (size + own, own, self.coming),
                (own, size + own, self.going),
            ]
        rows, columns, all_costs = map(np.concatenate, zip(*pairs, strict=True))
        return cheapest_permutation(rows, columns, all_costs, rows.max() + 1)


def _for_passers_by(
    pieces: Pieces,
    shape: Shape,
    *,
    ending: tuple[float, float] = (2, 7),
    small: float = 0.5,
    per_length: float = 5,
    jitter: int = 8,
    fee: float = 3,
) -> _Terms:
    """Any number come and go. A piece is left out if it is small, short and still, like a fluttering ribbon.

    ending: the cost of that at the edge of the picture or of the video, and in the open.
    small: the share of the usual objects' area, below which a second is worth less.
    per_length: the worth of moving by its own length.
    jitter: pixels that are added to that length.
    fee: of taking a piece, since likeness alone would make a chain of flickers worth while.
    """
    rows, first, last = pieces.rows, pieces.first, pieces.last

    def costs_of_ending(where: Array) -> Array:
        places = rows["place"][where]
        margins = np.minimum(places, shape[::-1] - places).min(axis=1) / pieces.sizes[where]
        return np.interp(
            margins * (pieces.frames[where] % max(1, len(pieces.times) - 1) > 0), (0.4, 1), ending
        )

    coming, going = costs_of_ending(first), np.minimum(costs_of_ending(last), costs_of_ending(pieces.latest))
    ways = np.hypot(*(rows["place"][last] - rows["place"][first]).T)
    travels = ways / ((pieces.sizes[first] + pieces.sizes[last]) / 2 + jitter)
    shares = (pieces.bulks / (small * np.quantile(rows["bulk"], 0.75))).clip(max=1) ** 2
    shares *= np.where(pieces.do_move, 1, RESTING)
    worth = WORTH * pieces.interval * pieces.lengths * shares + per_length * travels
    return _Terms(coming, going, 0, worth - fee)


def _for_animals(
    pieces: Pieces,
    links: Links,
    count: int,
    bulk: float | None,
    *,
    touching: float = 0.3,
    per_length: float = 10,
    leap: float = 150,
    least_worth: float = 200,
    most_ends: int = 64,
) -> _Terms:
    """Each arena has a source and a sink for each animal, and the ways between cover what they can.

    touching: the share of its worth that a row has in another's blob, where the follower may have got stuck.
    per_length: the cost of getting further than two lengths unseen, up to that of a `leap`.
    least_worth: of a usual piece. In a time-lapse each frame is one, and every link a leap.
    most_ends: the sources and sinks that a piece is offered. All are alike, so a swarm needs no more.
    """
    rows, first, last, size = pieces.rows, pieces.first, pieces.last, len(pieces)
    usual = np.quantile(pieces.lengths, 0.5, weights=pieces.lengths, method="inverted_cdf")
    rate = max(1, WORTH * pieces.interval, least_worth / usual)
    # A scrap is worth little, and one that also rests is worth nothing.
    shares = pieces.bulks / (bulk or pieces.bulks)
    shares = np.minimum(shares, shares**0.15)
    worth = rate * np.where(pieces.do_move, shares, 2 * RESTING * (2 * shares - 1).clip(max=1.3))
    # A track that is hardly ever alone may be a large animal's second half.
    alone = pieces.over_tracks(np.add, (~rows["is_touching"]).astype(int))
    in_company = (
        touching * worth.clip(min=0) * (alone / LASTING).clip(max=1) ** 2 * ~rows["is_touching"][last]
    )
    coming, going = -in_company * (first - pieces.earliest), -in_company * (pieces.latest - last)
    between = links.leaves - last[links.before] + first[links.after] - links.arrives
    ways = np.hypot(*(rows["place"][links.arrives] - rows["place"][links.leaves]).T)
    ways /= np.minimum(pieces.sizes[links.leaves], pieces.sizes[links.arrives])
    leaps = (per_length * (ways - 2)).clip(0, min(leap, RESTING * rate * usual / 2))
    arenas = np.unique(rows["arena"][first], return_inverse=True)[1]
    own, offered = np.arange(size), min(count, most_ends)
    piece, slots = np.repeat(own, offered), size + np.arange((arenas.max() + 1) * count)
    steps = np.tile(np.arange(offered) * count // offered, size)
    sources, sinks = (
        size + arenas[piece] * count + (np.lexsort((times, arenas)).argsort()[piece] + steps) % count
        for times in (pieces.frames[first], pieces.frames[last])
    )
    return _Terms(
        coming,
        going,
        np.minimum(in_company[links.before], in_company[links.after]) * between - leaps,
        worth * pieces.lengths,
        [
            (sources, piece, coming[piece]),
            (piece, sinks, going[piece]),
            (slots, slots, np.zeros(len(slots))),
        ],
    )


def _chances(links: Links, costs: Array, terms: _Terms, chosen: Array, *, may_end: bool) -> Array:
    """For each piece, that its end is joined rightly, against all exchanges between it and one other."""
    size, own = len(chosen), np.arange(len(chosen))
    if not len(keys := links.before * size + links.after):
        return np.ones(size)
    following, previous = np.where(chosen < size, chosen, -1), np.full(size + 1, -1)
    previous[following] = own

    def cost_of(before: Array, after: Array) -> Array:
        place = np.searchsorted(keys, wanted := before * size + after).clip(max=len(keys) - 1)
        return np.select(
            [(before < 0) & (after < 0), before < 0, after < 0, keys[place] == wanted],
            [0, terms.coming[after], terms.going[before], costs[place]],
            np.inf,
        )

    one, theirs = links.before, links.after
    mine, other = following[one], previous[theirs]
    is_rival = (mine != theirs) & (mine != one) & (other != theirs)
    one, mine, theirs, other = (some[is_rival] for some in (one, mine, theirs, other))
    more = costs[is_rival] + cost_of(other, mine) - cost_of(one, mine) - cost_of(other, theirs)
    odds = np.bincount(one, np.exp(-more.clip(min=0) / CAUTION), size)
    ending = terms.going + terms.coming[following] - cost_of(own, following)
    return 1 / (1 + odds + may_end * np.exp(-ending.clip(min=0) / CAUTION))
