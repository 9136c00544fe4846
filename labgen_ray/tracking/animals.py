"""What the counted animals of a video are like, learnt from some of its frames."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Array, Shape
from labgen_ray.tracking.blobs import Blob
from labgen_ray.tracking.bodies import axes_of
from labgen_ray.tracking.pairing import near_pairs

UNLIKE = 5
"""A blob that is this many times larger or smaller than the animals is a hand or a crumb."""
FAINT = 0.4
"""A shadow or a reflection has less than this share of its object's contrast."""
type Sighted = tuple[Sequence[Blob], Array]
"""A frame's blobs, and their `MEASURES`."""


@dataclass(frozen=True)
class Build:
    contrast: float
    thickness: float
    areas: tuple[float, float]
    """The least contrast and thickness of any of them, and the areas between which a blob may be some."""
    bulk: float
    axes: Array
    colour: Array
    is_dark: bool
    """Those of a usual one."""

    def fits(self, blob: Blob, *, palest: float = 0.5) -> bool:
        return self.areas[0] < blob.area < self.areas[1] and abs(blob.contrast) > palest * self.contrast


def learn_build(frames: Sequence[Sighted], count: int, shape: Shape) -> Build | None:
    """From the `count` most striking blobs of each arena. They may differ, as a mouse and a cricket do."""
    if not any(blobs for blobs, _ in frames):
        return None
    bodies = np.concatenate([bodies for _, bodies in frames])
    blobs = [one for own, _ in frames for one in own]
    views = np.concatenate([own["arena"] * len(frames) + k for k, (_, own) in enumerate(frames)])
    areas, contrasts = bodies["area"], bodies["contrast"]

    def ranked(is_candidate: Array) -> list[Array]:
        """The first of each frame and arena, the second, and so on, as far as most of them have one."""
        order = np.flatnonzero(is_candidate)
        order = order[np.lexsort((-np.abs(areas * contrasts)[order], views[order]))]
        places = np.arange(len(order)) - np.searchsorted(views[order], views[order])
        counts = np.bincount(places)[:count]
        return [order[places == k] for k in np.flatnonzero(2 * counts > counts[:1])]

    def sightings(is_candidate: Array) -> int:
        ranks = ranked(is_candidate)
        is_alike = np.abs(np.log(areas / np.median(areas[np.concatenate(ranks)]))) < np.log(UNLIKE)
        return np.bincount(views[is_alike]).clip(max=count).sum()

    # A hand reaches in from the edge, and leaves again. So blobs off the edge count, if they are seen more.
    choices = np.ones(len(blobs), bool), np.array([one.is_within(shape) for one in blobs])
    is_candidate = max(filter(np.any, choices), key=sightings)
    first = ranked(is_candidate)[0]
    shares = contrasts / np.quantile(contrasts[first], 0.5, method="nearest")
    is_crumb = (UNLIKE * areas < np.median(areas[first])) & _are_at_rest(frames)
    ranks = ranked(is_candidate & ~is_crumb & ((shares < 0) | (shares > FAINT)))
    thicknesses = np.array([one.thickness for one in blobs])
    sizes, strengths, widths = (
        [float(np.median(np.abs(one[rank]))) for rank in ranks] for one in (areas, contrasts, thicknesses)
    )
    usual = bodies[ranks[np.argsort(sizes)[len(ranks) // 2]]]
    return Build(
        min(strengths),
        min(widths),
        (min(sizes) / UNLIKE, (UNLIKE + count - 1) * max(sizes)),
        float(np.median(usual["bulk"])),
        np.median(axes_of(usual["spread"])[:2], axis=1),
        np.median(usual["colours"][:, -2], axis=0),
        bool(np.median(usual["contrast"]) < 0),
    )


def _are_at_rest(frames: Sequence[Sighted]) -> Array:
    """Whether each blob is in the same place in a frame beside its own."""
    found = []
    for k, (blobs, bodies) in enumerate(frames):
        beside = [frames[other][1]["place"] for other in (k - 1, (k + 1) % len(frames))]
        reaches = np.array([one.size / 4 for one in blobs])
        found.append(
            np.bincount(near_pairs(bodies["place"], reaches, np.vstack(beside))[0], minlength=len(blobs))
        )
    return np.concatenate(found) > 0


class Roster:
    """Numbers from 1 to the count in each arena, given out as the frames go by."""

    def __init__(self, count: int, build: Build | None) -> None:
        self._count, self._build = count, build
        self._holders: dict[int, int] = {}
        """By number, the follower's track that had it last."""
        self._places: dict[int, Array] = {}

    def numbers(self, bodies: Array, *, loyalty: float = 0.7) -> Array:
        """0 for those that are too many.

        loyalty: the logarithm of the factor by which a holder may be further from the usual size.
        """
        held, tracks = {track: number for number, track in self._holders.items()}, bodies["track"].tolist()
        numbers = np.array([held.get(track, 0) for track in tracks], int)
        if not numbers.all():
            oddness = np.abs(np.log(bodies["bulk"] / (self._build.bulk if self._build else np.inf) + 1e-9))
            by_arena = defaultdict(list)
            for k in np.argsort(oddness - loyalty * (numbers > 0)).tolist():
                by_arena[int(bodies["arena"][k])].append(k)
            for arena, members in by_arena.items():
                numbers[members[self._count :]] = 0
                free = {*range(arena * self._count + 1, (arena + 1) * self._count + 1)} - {
                    *numbers[members].tolist()
                }
                for k in (k for k in members[: self._count] if not numbers[k]):
                    free.remove(number := self._nearest(free, bodies["place"][k]))
                    numbers[k], self._holders[number] = number, tracks[k]
        self._places.update(zip(numbers.tolist(), bodies["place"], strict=True))
        return numbers

    def _nearest(self, free: Iterable[int], place: Array) -> int:
        """One that is unused comes first."""
        if unused := [number for number in free if number not in self._holders]:
            return min(unused)
        return min(free, key=lambda number: np.hypot(*self._places[number] - place))
