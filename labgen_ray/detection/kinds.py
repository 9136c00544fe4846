"""Whether a track is a person, a vehicle or an animal, from its few best frames."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from labgen_ray.core.arrays import Array, Box, Image, shape_of
from labgen_ray.core.pictures import scaled_box, shrink
from labgen_ray.detection.moments import Moment
from labgen_ray.semantics.recogniser import CLOSE_UP_PIXELS, Recogniser, Sighting, common_area, overlap_of
from labgen_ray.semantics.settings import Kind
from labgen_ray.tracking.blobs import Blob
from labgen_ray.tracking.tracks import Tracks

MOST_VIEWS, APART_SECONDS = 3, 1.0
"""Of a track, and the time between two of them."""
CONTEXT, LEAST_SIDE = 2, 0.15
"""A view's side, in those of its object and in shares of the picture's short side."""
AT_THE_EDGE = 0.1
"""How good a view of something that the picture's edge cuts off is."""
SURE, LIKELY = 0.9, 0.8
"""The score after which no more views are looked at, and that below which the kind is other."""
MOST_WAITING = 200
"""Tracks whose views are held, before the older half is decided."""


@dataclass(frozen=True)
class _View:
    worth: float
    time: float
    picture: Image
    box: Box


class Kinds:
    def __init__(self, recogniser: Recogniser, only: Collection[Kind] | None) -> None:
        self._recogniser, self._only = recogniser, only
        self._views: dict[int, list[_View]] = {}
        """By track. The one that was seen last comes last."""
        self._known: dict[int, tuple[Kind, float]] = {}

    def learn(self, moments: Iterable[Moment]) -> Iterator[Moment]:
        for moment in moments:
            tracks = moment.followed.bodies["track"].tolist()
            for track, blob in zip(tracks, moment.followed.blobs, strict=True):
                if track not in self._known:
                    self._views[track] = _best_views(self._views.pop(track, []), moment, blob)
            if len(self._views) > MOST_WAITING + len(tracks):
                self._decide(list(self._views)[: MOST_WAITING // 2])
            yield moment

    def of(self, tracks: Iterable[int] | None = None) -> dict[int, tuple[str, float]]:
        """By the follower's track, once all moments have passed: at least these, if of a wanted kind."""
        self._decide(list(self._views.keys() & (self._views if tracks is None else tracks)))
        return {track: one for track, one in self._known.items() if not self._only or one[0] in self._only}

    def given_to(self, tracks: Tracks, origins: Array) -> Tracks:
        """Each takes the kind of the follower's track that shows most of it. `origins` are by source."""
        chosen = {}
        for rows in tracks.each():
            own, places = np.unique(origins[rows["source"]], return_inverse=True)
            chosen[int(rows["track"][0])] = int(own[np.bincount(places, rows["area"]).argmax()])
        known = self.of(chosen.values())
        kinds = {track: known[origin] for track, origin in chosen.items() if origin in known}
        return replace(tracks, rows=tracks.rows[np.isin(tracks.rows["track"], list(kinds))], kinds=kinds)

    def _decide(self, tracks: Sequence[int]) -> None:
        views = {track: self._views.pop(track) for track in tracks}
        scores: dict[int, dict[Kind, float]] = {track: defaultdict(float) for track in tracks}
        for turn in range(MOST_VIEWS):
            asked = [k for k in tracks if views[k][turn:] and max(scores[k].values(), default=0) < SURE]
            looks = self._recogniser.look((views[k][turn].picture for k in asked), CLOSE_UP_PIXELS)
            for track, sightings in zip(asked, looks, strict=True):
                if one := _meant(sightings, views[track][turn].box):
                    scores[track][one.kind] = max(scores[track][one.kind], one.score)
        for track, own in scores.items():
            own["other"] = 0
            kind, score = max(own.items(), key=lambda pair: pair[1])
            self._known[track] = (
                (kind, round(score, 3)) if score >= LIKELY else ("other", round(1 - score, 3))
            )


def _best_views(views: Sequence[_View], moment: Moment, blob: Blob) -> list[_View]:
    """The largest first."""
    shape, (height, width) = shape_of(moment.picture), blob.values.shape
    worth = blob.area * (1 if blob.is_within(shape) else AT_THE_EDGE)
    others = [one for one in views if moment.time - one.time > APART_SECONDS]
    if any(one.worth >= worth for one in views[MOST_VIEWS - 1 :]) or any(
        one.worth >= worth and moment.time - one.time <= APART_SECONDS for one in views
    ):
        return list(views)
    side = max(CONTEXT * blob.size, math.ceil(LEAST_SIDE * min(shape)))
    top, left = (
        max(0, min(start + (length - side) // 2, room - side))
        for start, length, room in zip((blob.top, blob.left), (height, width), shape, strict=True)
    )
    small = shrink(cutting := moment.picture[top : top + side, left : left + side], CLOSE_UP_PIXELS).copy()
    box = scaled_box((blob.left - left, blob.top - top, width, height), shape_of(cutting), shape_of(small))
    return sorted([*others, _View(worth, moment.time, small, box)], key=lambda one: -one.worth)[:MOST_VIEWS]


def _meant(
    sightings: Iterable[Sighting], box: Box, *, shared: float = 0.5, least_overlap: float = 0.03
) -> Sighting | None:
    """The one that the object is, or is a part of, or one of a group.

    shared: of the smaller box, that lies in the other.
    least_overlap: a speck in front of a parked car has less.
    """
    fitting = [
        one
        for one in sightings
        if one.kind != "other"
        and common_area(one.box, box) >= shared * min(one.box[2] * one.box[3], box[2] * box[3])
        and overlap_of(one.box, box) >= least_overlap
    ]
    return max(fitting, key=lambda one: one.score * overlap_of(one.box, box), default=None)
