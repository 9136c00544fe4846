"""The frames that `auto` looks at: all at a working size, and as many as fit at full size too."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import chain

import numpy as np

from labgen_ray.core.arrays import Image, Shape, shape_of
from labgen_ray.core.frames import VERY_SHORT, FrameSource, evenly_spaced
from labgen_ray.core.pictures import halved, shrink
from labgen_ray.core.progress import Progress
from labgen_ray.selection.tiles import TilePool

MAX_FRAMES = 240
PIXELS, PIXELS_OF_PHOTOGRAPHS, PIXELS_OF_ALL_PHOTOGRAPHS = 110_000, 500_000, 5_500_000
CLOSE_ENOUGH = 1.2
USUAL_BYTES, LEAST_USUAL, MOST_USUAL = 320e6, 24, 144
OTHER_BYTES = 700e6
"""For all else that `auto` holds."""


@dataclass(frozen=True)
class Sample:
    source: FrameSource
    shape: Shape
    usual: Set[int]
    """The frames that are blended unless they leave a place bare. The memory has no say in this."""
    held: dict[int, Image]
    """Those frames, if the memory allows, so that the video need not be decoded again."""

    def holds(self, indices: Set[int]) -> bool:
        return indices <= self.held.keys()

    def full_size(self, indices: Set[int]) -> Iterator[Image]:
        """Held frames are given away, and may be overwritten."""
        if self.holds(indices):
            return map(self.held.pop, sorted(indices))
        self.held.clear()
        return (frame for index, frame in enumerate(self.source.sample(MAX_FRAMES)) if index in indices)


def read_sample(frames: FrameSource, tiles: TilePool, progress: Progress) -> tuple[Sample, list[Image]]:
    """With its frames at the working size."""
    expected, sampled = min(MAX_FRAMES, max(1, frames.estimate_length())), frames.sample(MAX_FRAMES)
    first = next(sampled)
    shape, small = shape_of(first), at_working_size(first)
    count = (
        MAX_FRAMES if small is first else min(MOST_USUAL, max(LEAST_USUAL, int(USUAL_BYTES / first.nbytes)))
    )
    usual = {*evenly_spaced(max(expected, count), count)}
    fits = min(expected, count) * first.nbytes <= tiles.memory() - OTHER_BYTES
    # In one piece each. A small block that lasted would pin the gap that a decoded frame leaves in the heap.
    slots = {index: slot for slot, index in enumerate(sorted(usual)[:expected])} if fits else {}
    smalls, wholes = (
        np.empty((MAX_FRAMES, *small.shape), np.uint8),
        np.empty((len(slots), *first.shape), np.uint8),
    )
    for index, frame in enumerate(progress.track(chain([first], sampled), expected)):
        smalls[index] = at_working_size(frame)
        if index in slots:
            wholes[slots[index]] = frame
    pictures, held = list(smalls[: index + 1]), {t: wholes[slot] for t, slot in slots.items() if t <= index}
    if len(pictures) <= VERY_SHORT and shape_of(pictures[0]) != shape:
        pixels = min(PIXELS_OF_PHOTOGRAPHS, PIXELS_OF_ALL_PHOTOGRAPHS // len(pictures))
        whole = held.values() if len(held) == len(pictures) else frames.sample(MAX_FRAMES)
        pictures = [at_working_size(frame, pixels) for frame in whole]
    return Sample(frames, shape, usual, held), pictures


def at_working_size(frame: Image, pixels: int = PIXELS) -> Image:
    """By halving as far as that goes, which is several times as fast."""
    whole = frame
    while frame.size >= 3 * 4 * pixels / CLOSE_ENOUGH and not (frame.shape[0] % 2 or frame.shape[1] % 2):
        frame = halved(frame)
    return frame if frame is not whole and frame.size <= 3 * CLOSE_ENOUGH * pixels else shrink(frame, pixels)
