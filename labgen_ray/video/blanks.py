"""Blank frames are no samples: nothing moves in a recorder's grey lead-in, so it would be selected."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress

import numpy as np

from labgen_ray.core.arrays import Array, Image
from labgen_ray.core.frames import Altered, Shot, runs_of
from labgen_ray.core.pictures import FLAT_SHARE, MINIATURE_PIXELS, between_captions, is_blank, shrink

SAME_COLOUR = 8
"""Levels."""
SELDOM = 0.1
"""A place that has the floor's colour in this share of the frames is floor."""
QUICK_SAMPLE, SAMPLE, LIVE_SAMPLE = 15, 240, 32


def colour_of(frame: Image) -> Array:
    return np.median(shrink(frame, MINIATURE_PIXELS).reshape(-1, 3), axis=0)


def is_mostly(frame: Image, colour: Array) -> bool:
    return bool((np.abs(shrink(frame, MINIATURE_PIXELS) - colour).max(axis=2) <= SAME_COLOUR).mean() >= 0.5)


def is_plain(frame: Image) -> bool:
    return is_mostly(frame, colour_of(frame))


def is_scene(colour: Array, sample: Sequence[Image]) -> bool:
    """Whether flat frames of this colour are a plain floor, with nothing or little on it.

    A recorder's are not: they lack what the other frames show, and nothing moves in them.
    """
    are_flat = [is_blank(frame) for frame in sample]
    flat, others = list(compress(sample, are_flat)), list(compress(sample, np.logical_not(are_flat)))
    alike = [frame for frame in flat if is_mostly(frame, colour)]
    if not others:
        usual = np.median([colour_of(frame) for frame in flat], axis=0)
        is_usual = np.abs(colour - usual).max() <= SAME_COLOUR
        return bool(is_usual) or 2 * sum(is_mostly(frame, usual) for frame in flat) <= len(flat)
    if 2 * sum(is_mostly(frame, colour) for frame in others) < len(others):
        return False
    distances = np.array([np.abs(frame - colour).max(axis=2) for frame in (*alike, *others)], np.uint8)
    is_floor = np.quantile(distances[len(alike) :], SELDOM, axis=0) <= SAME_COLOUR / 2
    marks = distances[: len(alike)] > SAME_COLOUR
    moves = marks.any(axis=0) & ~marks.all(axis=0) & is_floor & (between_captions(is_floor.shape) > 0)
    return 2 * len(alike) >= len(sample) or bool(is_floor.mean() >= FLAT_SHARE or moves.any())


@dataclass(frozen=True)
class WithoutBlanks(Altered):
    _verdicts: dict[bytes, bool] = field(default_factory=dict)
    """By colour, whether such frames are the scene."""
    _left_out: list[int] = field(default_factory=lambda: [0])

    def __iter__(self) -> Iterator[Image]:
        return chain.from_iterable(self.runs())

    def runs(self) -> Iterator[Iterator[Image]]:
        return map(self._kept, runs_of(self.frames))

    def shots(self) -> Iterator[Shot]:
        return self._kept(self.frames.shots())

    def sample(self, count: int) -> Iterator[Image]:
        return self._kept(self.frames.sample(count))

    def sample_shots(self, count: int) -> Iterator[Shot]:
        return self._kept(self.frames.sample_shots(count))

    def notes(self) -> list[str]:
        (most,) = self._left_out
        return self.frames.notes() + [f"blank frames were left out: {most} of those read"] * bool(most)

    def _kept[Sized: (Image, Shot)](self, frames: Iterable[Sized]) -> Iterator[Sized]:
        left_out = 0
        for frame in frames:
            if self.counts(frame.pixels if isinstance(frame, Shot) else frame):
                yield frame
            else:
                left_out += 1
                self._left_out[0] = max(self._left_out[0], left_out)

    def counts(self, frame: Image) -> bool:
        if not is_blank(frame, self.view):
            return True
        colour = colour_of(self.view(frame))
        if (key := colour.tobytes()) not in self._verdicts:
            self._verdicts[key] = is_scene(colour, self._miniatures)
        return self._verdicts[key]

    @cached_property
    def _miniatures(self) -> list[Image]:
        """Read only once a flat frame turns up. A few frames settle it, unless many of them are plain."""
        for count in (QUICK_SAMPLE, SAMPLE):
            sample = [shrink(self.view(frame), MINIATURE_PIXELS) for frame in self.frames.sample(count)]
            if 3 * sum(map(is_plain, sample)) < len(sample):
                break
        return sample


class LiveBlanks:
    """The same rule for frames that come one at a time, by a sample of those seen so far."""

    def __init__(self) -> None:
        self._sample: list[Image] = []
        self._seen, self._stride = 0, 1
        self._verdicts: dict[bytes, bool] = {}
        self._lead_in: Array | None = None
        """The colour of the latest frame, while all have been flat."""
        self._has_detail = False

    def ends_a_lead_in(self, frame: Image) -> bool:
        """Whether the frames before it were all blank, and turn out not to be the scene."""
        if self._lead_in is None or self._has_detail or is_blank(frame):
            return False
        return not is_mostly(frame, self._lead_in)

    def counts(self, frame: Image) -> bool:
        is_flat = is_blank(frame)
        if self._seen % self._stride == 0 or not (is_flat or self._has_detail):
            self._sample.append(shrink(frame, MINIATURE_PIXELS))
            self._verdicts.clear()
            if len(self._sample) > LIVE_SAMPLE:
                self._sample, self._stride = self._sample[::2], 2 * self._stride
        self._seen, self._has_detail = self._seen + 1, self._has_detail or not is_flat
        if not is_flat:
            return True
        colour = colour_of(frame)
        if not self._has_detail:
            self._lead_in = colour
            return True
        if (key := colour.tobytes()) not in self._verdicts:
            self._verdicts[key] = is_scene(colour, self._sample)
        return self._verdicts[key]
