"""Blank frames are no samples: nothing moves in a recorder's grey lead-in, so it would be selected."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from labgen_ray.core.arrays import Array, Image
from labgen_ray.core.frames import Altered, Shot, Sized, runs_of
from labgen_ray.core.pictures import MINIATURE_PIXELS, is_blank, shrink

SAME_COLOUR = 8
"""Levels."""
QUICK_SAMPLE, SAMPLE = 15, 240


def colour_of(frame: Image) -> Array:
    return np.median(shrink(frame, MINIATURE_PIXELS).reshape(-1, 3), axis=0)


def is_mostly(frame: Image, colour: Array) -> bool:
    return bool((np.abs(shrink(frame, MINIATURE_PIXELS) - colour).max(axis=2) <= SAME_COLOUR).mean() >= 0.5)


def is_scene(blank: Image, sample: Sequence[Image]) -> bool:
    """A plain backdrop is blank when it is empty: if most frames are so, and the others show it too."""
    colour = colour_of(blank)
    blanks = [frame for frame in sample if is_blank(frame)]
    alike = sum(is_mostly(frame, colour) for frame in blanks)
    if len(blanks) == len(sample):
        usual = np.median([colour_of(frame) for frame in blanks], axis=0)
        return is_mostly(blank, usual) or 2 * sum(is_mostly(frame, usual) for frame in blanks) <= len(blanks)
    showing = sum(is_mostly(frame, colour) for frame in sample) - alike
    return 2 * alike >= len(sample) and 2 * showing >= len(sample) - len(blanks)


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

    def _kept(self, frames: Iterable[Sized]) -> Iterator[Sized]:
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
        frame = self.view(frame)
        if (colour := colour_of(frame).tobytes()) not in self._verdicts:
            self._verdicts[colour] = is_scene(frame, self._miniatures)
        return self._verdicts[colour]

    @cached_property
    def _miniatures(self) -> list[Image]:
        """Read only once a blank frame turns up. A few frames settle it, unless many of them are blank."""
        for count in (QUICK_SAMPLE, SAMPLE):
            sample = [shrink(self.view(frame), MINIATURE_PIXELS) for frame in self.frames.sample(count)]
            if 3 * sum(map(is_blank, sample)) < len(sample):
                break
        return sample


class LiveBlanks:
    """The same rule for frames that come one at a time, by those seen so far."""

    def __init__(self) -> None:
        self._blank: Image | None = None
        self._detailed: Image | None = None
        self._lead = 0
        """Of the blank frames over the others."""

    def ends_a_lead_in(self, frame: Image) -> bool:
        """Whether the frames before it were all blank, and turn out not to be the scene."""
        if self._blank is None or self._detailed is not None or is_blank(frame):
            return False
        return not is_mostly(frame, colour_of(self._blank))

    def counts(self, frame: Image) -> bool:
        if not is_blank(frame):
            self._detailed, self._lead = frame, self._lead - 1
            return True
        self._blank, self._lead = frame, self._lead + 1
        return self._detailed is None or (self._lead >= 0 and is_mostly(self._detailed, colour_of(frame)))
