"""Numbers that follow objects from frame to frame, by place alone. They can swap when objects touch."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import lap
import numpy as np

from labgen_ray.core.arrays import Array, Shape
from labgen_ray.motion.blobs import Blob

PATIENCE_SECONDS, PATIENCE_FRAMES = 1.0, 3
"""A track ends once it has been missing for longer than both."""
REACH_SIZES, REACH_SHARE = 1.5, 0.05
"""How far from where it is expected an object may turn up: in its own size, plus a share of the picture."""
MOMENTUM, MOST_COASTED = 0.5, 5
OTHER_SIZE_COST, CRUMB = 0.25, 0.4


@dataclass
class _Track:
    number: int
    blob: Blob
    time: float
    velocity: Array = field(default_factory=lambda: np.zeros(2))
    missed: int = 0

    @property
    def expected(self) -> Array:
        return self.blob.centre + self.velocity * min(1 + self.missed, MOST_COASTED)


class Tracks:
    """With a `known_count`, there are that many for good, on the largest blobs."""

    def __init__(self, shape: Shape, known_count: int | None) -> None:
        self._known_count, self._leeway = known_count, REACH_SHARE * max(shape)
        self._tracks: list[_Track] = []
        self._numbers = count(1)

    def follow(self, blobs: Sequence[Blob], time: float) -> list[tuple[int, Blob]]:
        """The next frame's blobs, in the order of their tracks' numbers."""
        blobs = sorted(blobs, key=lambda blob: -blob.area)
        if self._known_count:
            blobs = self._animals_among(blobs[: self._known_count])[: self._known_count]
        else:
            self._tracks = [
                one
                for one in self._tracks
                if one.missed <= PATIENCE_FRAMES or time - one.time <= PATIENCE_SECONDS
            ]
        owners = self._owners(blobs)
        for track in self._tracks:
            track.missed += 1
        for blob, owner in zip(blobs, owners, strict=True):
            if owner < 0:
                self._tracks.append(_Track(next(self._numbers), blob, time))
                continue
            track = self._tracks[owner]
            step = (blob.centre - track.blob.centre) / track.missed
            track.velocity = MOMENTUM * track.velocity + (1 - MOMENTUM) * step
            track.blob, track.time, track.missed = blob, time, 0
        return [(track.number, track.blob) for track in self._tracks if not track.missed]

    def _owners(self, blobs: Sequence[Blob]) -> list[int]:
        """For each blob, its track's place, or -1."""
        if not (blobs and self._tracks):
            return [-1] * len(blobs)
        centres, expected = (
            np.array([one.centre for one in blobs]),
            np.array([one.expected for one in self._tracks]),
        )
        (sizes, areas), (old_sizes, old_areas) = (
            np.array([(one.size, one.area) for one in some]).T
            for some in (blobs, [t.blob for t in self._tracks])
        )
        reach = REACH_SIZES * np.minimum.outer(sizes, old_sizes) + self._leeway
        costs = np.linalg.norm(centres[:, None] - expected, axis=2) / reach
        costs += OTHER_SIZE_COST * np.abs(np.log(areas[:, None] / old_areas)).clip(max=2)
        return lap.lapjv(costs, extend_cost=True, cost_limit=np.inf if self._known_count else 1)[1].tolist()

    def _animals_among(self, largest: list[Blob]) -> list[Blob]:
        """Where two touch, the next largest blob is a crumb, and comes after their parts."""
        least = CRUMB * min((track.blob.area for track in self._tracks), default=0)
        whole = [blob for blob in largest if blob.area >= least]
        return self._parted(whole) + largest[len(whole) :] if 0 < len(whole) < len(self._tracks) else largest

    def _parted(self, blobs: Sequence[Blob]) -> list[Blob]:
        """A blob is split among the tracks that have just run into it."""
        owners, seeds = self._owners(blobs), defaultdict(list)
        for place, track in enumerate(self._tracks):
            if place in owners:
                seeds[owners.index(place)].append(track)
            elif not track.missed:
                distance, nearest = min((blob.distance_to(track.expected), k) for k, blob in enumerate(blobs))
                if distance < track.blob.size / 2:
                    seeds[nearest].append(track)
        return [
            part
            for k, blob in enumerate(blobs)
            for part in (blob.split(np.array([one.expected for one in seeds[k]])) if seeds[k][1:] else [blob])
        ]
