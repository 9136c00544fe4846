"""Following objects from frame to frame. It cannot look ahead, so its tracks are joined anew afterwards."""

import math
from collections.abc import Sequence

import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.tracking.animals import Build
from labgen_ray.tracking.blobs import Blob
from labgen_ray.tracking.bodies import MEASURES, axes_of, measured, pixels_inside, size_of
from labgen_ray.tracking.pairing import cheapest_pairs, near_pairs
from labgen_ray.tracking.sharing import share_out

PATIENCE_SECONDS, PATIENCE_FRAMES = 0.5, 3
"""A track ends once it has been missing for longer than both."""
SPARE_SECONDS, SPARE, PACKED = 1.2, 0.25, 0.95
"""Or once a blob has for so long had no room for this share of it, beside that share of the others."""
SCRAP = 0.2
"""Whether there is room for less than this share of the largest cannot be told."""
MOMENTUM, SHARED_MOMENTUM, MOST_COASTED = 0.5, 0.87, 5
"""The share of its speed that a track keeps per frame, alone and touching, and the frames that it coasts."""
LEARNING = 0.15
"""How fast a track gets used to another size."""
LEAST_SEEN = 4
"""Frames alone, before a track can be hidden in another's blob."""
STRETCH = 1.5
"""By how much a fragment may enlarge an object's usual variances. With more, it is someone else."""
TRACKS = np.dtype(
    [
        *((name, float, MEASURES[name].shape) for name in ("place", "spread", "bulk")),
        ("usual_axes", float, 2),
        ("velocity", float, 2),
        ("time", float),  # when there was last a sign of it
        *((name, int) for name in ("arena", "track", "missed", "seen")),
    ]
)


class Follower:
    def __init__(self, count: int | None = None, build: Build | None = None) -> None:
        """With a `count` of the animals in each arena, none is given up while it may lie under another."""
        self._count, self._build = count or 0, build
        self._tracks, self._numbers = np.zeros(0, TRACKS), 0
        self._previous: Image | None = None

    def follow(self, blobs: Sequence[Blob], picture: Image, time: float) -> tuple[Array, list[Blob]]:
        """The next frame's objects as `MEASURES`, by their tracks, and their own parts of the blobs."""
        previous, self._previous = picture if self._previous is None else self._previous, picture
        if not (blobs or len(self._tracks)):
            return np.zeros(0, MEASURES), []
        tracks, blobs, bodies = self._tracks, list(blobs), measured(blobs, picture, previous)
        tracks["place"] += tracks["velocity"] * (tracks["missed"] < MOST_COASTED)[:, None]
        homes, fragments = _claims(tracks, blobs, bodies, max(shape_of(picture)))
        new, is_whole = {*range(len(blobs))} - {*homes.tolist()}, np.ones(len(blobs), bool)
        for fragment, track in fragments.items():
            both = blobs[home := homes[track]].together_with(blobs[fragment])
            (body,) = measured([both], picture, previous)
            if np.less(axes_of(body["spread"])[:2], STRETCH * tracks["usual_axes"][track]).all():
                blobs[home], bodies[home], is_whole[home] = both, body, False
                new.remove(fragment)
        tracks, homes = self._with_twins(*self._with_new(tracks, homes, bodies, sorted(new)), bodies)

        homes = homes[found := np.flatnonzero(homes >= 0)]
        parts, rows, is_evident = [blobs[k] for k in homes], bodies[homes], np.ones(len(found), bool)
        for home in np.flatnonzero(np.bincount(homes) > 1):
            group = np.flatnonzero(homes == home)
            shares, ellipses = share_out(blobs[home], expected := tracks[found[group]])
            own = measured(shares, picture, previous)
            own["place"], own["spread"], own["is_touching"] = ellipses[:, :2], ellipses[:, 2:], True
            own["whole"] = bodies["whole"][home]
            rows[group], is_evident[group] = own, self._are_evident(expected, bodies["bulk"][home], tracks)
            for k, share in zip(group, shares, strict=True):
                parts[k] = share
        rows["track"] = tracks["track"][found]

        tracks["missed"] += 1
        tracks[found] = _updated(tracks[found], rows, is_whole[homes])
        tracks["time"][found[is_evident]] = time
        patience = np.where(tracks["missed"] > PATIENCE_FRAMES, PATIENCE_SECONDS, np.inf)
        patience[found] = SPARE_SECONDS
        self._tracks = tracks[time - tracks["time"] <= patience]
        return rows, parts

    def _with_new(self, tracks: Array, homes: Array, bodies: Array, new: list[int]) -> tuple[Array, Array]:
        if not new:
            return tracks, homes
        born = np.zeros(len(new), TRACKS)
        for name in ("place", "spread", "bulk", "arena"):
            born[name] = bodies[name][new]
        born["usual_axes"] = np.column_stack(axes_of(born["spread"])[:2])
        born["track"] = self._numbers + 1 + np.arange(len(new))
        self._numbers += len(new)
        return np.concatenate([tracks, born]), np.append(homes, new)

    def _with_twins(
        self, tracks: Array, homes: Array, bodies: Array, *, least_room: float = 0.6
    ) -> tuple[Array, Array]:
        """While animals are missing, a blob that has room for one more holds one more.

        least_room: in shares of a usual animal.
        """
        if not self._build:
            return tracks, homes
        held = np.bincount(homes + 1, minlength=len(bodies) + 1)[1:]
        room = (bodies["bulk"] / self._build.bulk - held) * (held > 0)
        for home in np.argsort(-room)[: np.count_nonzero(room > least_room)].tolist():
            if np.count_nonzero(tracks["arena"] == bodies["arena"][home]) < self._count:
                host = int(np.argmax(tracks["bulk"] * (homes == home)))
                tracks, homes = self._with_new(tracks, homes, bodies, [home])
                long, _, angle = axes_of(tracks["spread"][host])
                step = np.sqrt(long) / 2 * np.array([np.cos(angle), np.sin(angle)])
                tracks["place"][both := [host, -1]] = tracks["place"][host] + [step, -step]
                tracks["bulk"][both], tracks["usual_axes"][both] = self._build.bulk, self._build.axes
                tracks["seen"][both] = LEAST_SEEN
        return tracks, homes

    def _are_evident(self, group: Array, bulk: float, tracks: Array) -> Array:
        """Which of those in one blob have room in it. The best known come first."""
        order = np.lexsort((-group["seen"], group["bulk"] < SCRAP * group["bulk"].max()))
        bulks, is_evident = group["bulk"][order], np.ones(len(group), bool)
        has_room = PACKED * bulks.cumsum()[:-1] + SPARE * bulks[1:] < bulk
        is_evident[order[1:]] = has_room
        is_evident &= group["bulk"] > SCRAP * bulks.max()
        present = np.count_nonzero((tracks["arena"] == group["arena"][0]) & (tracks["missed"] == 0))
        return is_evident | (present <= self._count)


def _claims(
    tracks: Array,
    blobs: Sequence[Blob],
    bodies: Array,
    side: int,
    *,
    reach: float = 0.05,
    other_size: float = 0.35,
    if_missed: float = 0.1,
    if_young: float = 0.25,
    if_leaving: float = 0.4,
    hidden: float = 0.3,
    per_room: float = 0.8,
    speck: float = 0.08,
) -> tuple[Array, dict[int, int]]:
    """Each track's blob or -1, and for each blob that may have broken off an object, that one's track.

    reach: how far beyond its own length an object may turn up, in shares of the picture's `side`.
    other_size: the cost per logarithm of two areas' ratio, where a pair that costs 1 is none.
    if_missed: more, for a track that was missing in the frame before.
    if_young: more, for one that has hardly been seen.
    if_leaving: more, for one whose expected body lies in another blob.
    hidden: the share of its expected body that lies in another's blob, if it is hidden there.
    per_room: what it adds to that if the blob has room for it.
    speck: the share of a blob below which there is no telling whether it is in there.
    """
    homes = np.full(len(tracks), -1)
    if not (blobs and len(tracks)):
        return homes, {}
    sizes, lengths = size_of(tracks), size_of(bodies)
    leeway = side * min(reach, 0.5 / math.sqrt(len(blobs)))  # a swarm leaves each one less
    own, track = near_pairs(bodies["place"], np.maximum(lengths, sizes.mean()) + leeway, tracks["place"])
    is_allowed = bodies["arena"][own] == tracks["arena"][track]
    own, track = own[is_allowed], track[is_allowed]
    distances = np.hypot(*(bodies["place"][own] - tracks["place"][track]).T)
    is_close, bulks = distances < 0.6 * (sizes[track] + lengths[own]), tracks["bulk"][track]
    inside, ellipses = np.zeros(len(own)), np.hstack([tracks["place"], tracks["spread"]]).tolist()
    for k in np.flatnonzero(is_close).tolist():
        blob, (x, y, *spread) = blobs[own[k]], ellipses[track[k]]
        inside[k] = pixels_inside(blob.values, x - blob.left, y - blob.top, *spread)
    covered, growth = np.minimum(1, inside / bulks), np.log(bodies["bulk"][own] / bulks)

    costs = distances / (np.minimum(sizes[track], lengths[own]) + leeway)
    costs = np.minimum(costs, (np.minimum(1, costs) + 1 - covered) / 2 + (covered == 0))
    costs += other_size * np.minimum(3, np.maximum(-growth, growth * (1 - covered)))
    costs += (if_missed * (tracks["missed"] > 0) + if_young * (tracks["seen"] < LEAST_SEEN))[track]
    np.maximum.at(best := np.zeros(len(tracks)), track, covered)
    costs += if_leaving * (best[track] - covered)
    chosen = cheapest_pairs(track, own, costs)
    homes[track[chosen]] = own[chosen]
    if len(chosen) == len(tracks) == len(blobs):
        return homes, {}

    room = bodies["bulk"] - np.bincount(own[chosen], bulks[chosen], len(blobs))
    fits = covered + per_room * (room[own] / bulks).clip(0, 1) * is_close
    may_hide = (homes < 0) & (tracks["seen"] >= LEAST_SEEN) & (tracks["missed"] <= PATIENCE_FRAMES)
    hiding = np.flatnonzero(may_hide[track] & (fits > hidden) & (bulks > speck * bodies["bulk"][own]))
    hiding = hiding[fits[hiding].argsort()]
    homes[track[hiding]] = own[hiding]
    is_free = np.bincount(homes + 1, minlength=len(blobs) + 1)[1:] == 0
    broken = np.flatnonzero(is_free[own] & (homes[track] >= 0) & (2 * inside > bodies["bulk"][own]))
    return homes, {own[k]: track[k] for k in broken[inside[broken].argsort()]}


def _updated(tracks: Array, rows: Array, is_whole: Array) -> Array:
    is_alone = ~rows["is_touching"]
    trust = np.maximum(
        np.where(is_alone, 1 - MOMENTUM, 1 - SHARED_MOMENTUM), 1 / np.maximum(1, tracks["seen"])
    )
    tracks["velocity"] += (trust / tracks["missed"])[:, None] * (rows["place"] - tracks["place"])
    tracks["place"], tracks["spread"], tracks["missed"] = rows["place"], rows["spread"], 0
    tracks["seen"] += is_alone
    rate = is_alone * np.maximum(LEARNING, 1 / np.maximum(1, tracks["seen"]))
    tracks["bulk"] += rate * (rows["bulk"] - tracks["bulk"])
    axes = np.column_stack(axes_of(rows["spread"])[:2])
    tracks["usual_axes"] += (rate * is_whole)[:, None] * (axes - tracks["usual_axes"])
    return tracks
