"""Numbers that follow objects from frame to frame, by place alone. They can swap when objects touch."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import lap
import numpy as np

from labgen_ray.core.arrays import Array, Shape
from labgen_ray.tracking.blobs import Blob

PATIENCE_SECONDS, PATIENCE_FRAMES = 1.0, 3
"""A track is lost once it has been missing for longer than both."""
REACH_SIZES, REACH_SHARE = 1.5, 0.05
"""How far from where it is expected an object may turn up: in its own size, plus a share of the picture."""
MOMENTUM, MOST_COASTED = 0.5, 5
"""The share of its speed that a track keeps per frame, and the frames for which it goes on unseen."""
OTHER_SIZE_COST, JUMP_COST = 0.25, 0.5
"""Per logarithm of two areas' ratio, and for an animal, the weight of distance against size."""
ODD, LEARNING = 0.4, 0.1
"""The oddness from which a blob is no usual animal, and how fast a track gets used to one."""
UNLIKE, PAIR = 5, 1.15
"""An animal's area is within UNLIKE times the usual one, and that of two who touch is above PAIR times."""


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

    def is_lost(self, time: float) -> bool:
        return self.missed > PATIENCE_FRAMES and time - self.time > PATIENCE_SECONDS


class Tracks:
    """Of objects that come and go."""

    def __init__(self, shape: Shape) -> None:
        self._leeway, self._numbers = REACH_SHARE * max(shape), count(1)
        self._tracks: list[_Track] = []

    def follow(self, blobs: Sequence[Blob], time: float) -> list[tuple[int, Blob]]:
        """The next frame's blobs, the largest first. They come back in the order of their tracks' numbers."""
        self._tracks = [track for track in self._tracks if not track.is_lost(time)]
        return self._advance(blobs, self._owners(blobs, time), time, len(blobs))

    def _advance(
        self, blobs: Sequence[Blob], owners: Sequence[int], time: float, most_new: int
    ) -> list[tuple[int, Blob]]:
        for track in self._tracks:
            track.missed += 1
        for blob, track in ((blob, self._tracks[k]) for blob, k in zip(blobs, owners, strict=True) if k >= 0):
            step = (blob.centre - track.blob.centre) / track.missed
            track.velocity = MOMENTUM * track.velocity + (1 - MOMENTUM) * step
            track.blob, track.time, track.missed = blob, time, 0
        new = [blob for blob, owner in zip(blobs, owners, strict=True) if owner < 0]
        self._tracks += [_Track(next(self._numbers), blob, time) for blob in new[:most_new]]
        return [(track.number, track.blob) for track in self._tracks if not track.missed]

    def _owners(self, blobs: Sequence[Blob], time: float) -> list[int]:
        """For each blob, its track's place, or -1."""
        if not (blobs and self._tracks):
            return [-1] * len(blobs)
        return lap.lapjv(self._costs(blobs, time), extend_cost=True, cost_limit=1)[1].tolist()

    def _costs(self, blobs: Sequence[Blob], time: float) -> Array:
        """A pair that costs more than 1 is none."""
        ratios = np.divide.outer([one.area for one in blobs], [one.blob.area for one in self._tracks])
        return self._distances(blobs) + OTHER_SIZE_COST * np.abs(np.log(ratios)).clip(max=2)

    def _distances(self, blobs: Sequence[Blob]) -> Array:
        """(blobs, tracks), where 1 is as far as an object gets."""
        sizes = np.minimum.outer([one.size for one in blobs], [one.blob.size for one in self._tracks])
        ways = np.array([one.centre for one in blobs])[:, None] - [one.expected for one in self._tracks]
        return np.hypot(ways[..., 0], ways[..., 1]) / (REACH_SIZES * sizes + self._leeway)


def usual_area(frames: Sequence[Sequence[Blob]], animals: int, shape: Shape) -> float | None:
    """An animal's, from some frames' blobs, the largest first.

    A hand reaches in from the edge, and leaves again. So blobs off the edge count, if they are seen more.
    """

    def sightings(area: float) -> int:
        return sum(
            min(animals, sum(1 / UNLIKE < one.area / area < UNLIKE for one in blobs)) for blobs in frames
        )

    choices = (frames, [[one for one in blobs if one.is_within(shape)] for blobs in frames])
    areas = ([one.area for blobs in choice for one in blobs[:animals]] for choice in choices)
    return max((float(np.median(some)) for some in areas if some), key=sightings, default=None)


class AnimalTracks(Tracks):
    """Of a known number of animals of about one area. A hand or a crumb is none of them."""

    def __init__(self, shape: Shape, animals: int, area: float | None) -> None:
        """Without an `area`, the first blob sets it."""
        super().__init__(shape)
        self._animals, self._area = animals, area or 0.0
        self._habits, self._is_disturbed = defaultdict[int, float](float), False

    def follow(self, blobs: Sequence[Blob], time: float) -> list[tuple[int, Blob]]:
        self._area = self._area or next((one.area for one in blobs), 0)
        largest = (UNLIKE + self._animals - 1) * self._area
        hands = [one for one in blobs if one.area >= largest]
        self._is_disturbed = bool(hands)
        blobs = [one for one in blobs if self._area / UNLIKE < one.area < largest] + self._beside(hands)
        blobs = sorted(self._parted(blobs, time), key=self._oddness)
        followed = self._advance(blobs, self._owners(blobs, time), time, self._animals - len(self._tracks))
        for number, blob in followed:
            self._habits[number] += LEARNING * (self._oddness(blob) - self._habits[number])
        return followed

    def _beside(self, hands: Sequence[Blob]) -> list[Blob]:
        """Animals that were just seen, and now stick out of something large."""
        seen = [track for track in self._tracks if not track.missed]
        return [
            part
            for hand in hands
            if any(hand.distance_to(track.expected) < track.blob.size for track in seen)
            for part in hand.protrusions(round(2 * math.sqrt(self._area)))
            if self._oddness(part) < ODD and any(not part.distance_to(track.expected) for track in seen)
        ]

    def _oddness(self, blob: Blob) -> float:
        return abs(math.log(blob.area / self._area)) / math.log(UNLIKE + self._animals)

    def _costs(self, blobs: Sequence[Blob], time: float) -> Array:
        """A track may jump to a usual blob if it has missed a frame, or has long been on an odd one.

        It may not while something large is in view, which hides animals and sheds fragments.
        """
        distances, oddness = self._distances(blobs), np.c_[list(map(self._oddness, blobs))]
        is_free = np.array([one.missed or self._habits[one.number] > ODD for one in self._tracks], bool)
        is_lost = np.array([one.is_lost(time) for one in self._tracks])
        may_jump = (is_lost | (is_free & (oddness < ODD))) & (not self._is_disturbed)
        costs = JUMP_COST * distances / (1 + distances) + (1 - JUMP_COST) * oddness
        return np.where((distances < 1) | may_jump, costs, 2)

    def _parted(self, blobs: Sequence[Blob], time: float) -> list[Blob]:
        """A large blob is split among the tracks that have just run into it."""
        large = [k for k, blob in enumerate(blobs) if blob.area > PAIR * self._area]
        if not large or len(self._tracks) < 2:
            return list(blobs)
        owners, seeds = self._owners(blobs, time), defaultdict(list)
        for place, track in enumerate(self._tracks):
            if place in owners and blobs[owners.index(place)].distance_to(track.expected) < track.blob.size:
                seeds[owners.index(place)].append(track.expected)
            elif not track.missed:
                distance, nearest = min((blobs[k].distance_to(track.expected), k) for k in large)
                if distance < track.blob.size / 2:
                    seeds[nearest].append(track.expected)
        return [
            part
            for k, blob in enumerate(blobs)
            for part in (blob.split(np.array(seeds[k])) if seeds[k][1:] else [blob])
        ]
