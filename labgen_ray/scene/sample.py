"""The frames that `auto` looks at: all at a working size, and as many as fit at full size too."""

import math
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import chain

import numpy as np

from labgen_ray.core.arrays import Image, Shape, shape_of, to_keep
from labgen_ray.core.frames import VERY_SHORT, FrameSource, Place, evenly_spaced
from labgen_ray.core.pictures import halved, halved_to, shrink
from labgen_ray.core.progress import Progress

MAX_FRAMES = 240
"""That are read, however long the video is."""
PIXELS = 110_000
"""The working size."""
CLOSE_ENOUGH = 1.2
"""The ratio by which halving may miss that."""
MOST_USUAL = 144
"""Frames that are usually blended. More remove no more noise."""
OTHER_BYTES = 700e6
"""For all else that `auto` holds."""
EXAMPLES, FINEST_PIXELS = 48, 2_400_000
"""The frames that show the detector what is usual, and the most pixels that it looks at."""


@dataclass(frozen=True)
class Sample:
    source: FrameSource
    shape: Shape
    places: list[Place]
    usual: Set[int]
    """The frames that are blended unless they leave a place bare. The memory has no say in this."""
    held: dict[int, Image]
    """Those frames, if the memory allows, so that the video need not be decoded again."""
    examples: dict[int, Image]
    """For the detector, at its finest size and as people see them."""

    def holds(self, indices: Set[int]) -> bool:
        return indices <= self.held.keys()

    def full_size(self, indices: Set[int]) -> Iterator[Image]:
        """Held frames are given away, and may be overwritten."""
        if self.holds(indices):
            return map(self.held.pop, sorted(indices))
        self.held.clear()
        return (frame for index, frame in enumerate(self.source.sample(MAX_FRAMES)) if index in indices)


def read_sample(
    frames: FrameSource,
    memory: float,
    progress: Progress,
    *,
    for_motion: bool,
    usual_pixels: float = 320e6 / 3,
    least_usual: int = 24,
    photo_pixels: int = 500_000,
    all_photo_pixels: int = 5_500_000,
) -> tuple[Sample, list[Image]]:
    """With its frames at the working size.

    usual_pixels: of all frames that are usually blended, which bounds the time.
    least_usual: such frames, however large they are.
    photo_pixels: the working size of photographs, in which seams show more.
    all_photo_pixels: the most for all of them together.
    """
    expected, sampled = min(MAX_FRAMES, max(1, frames.estimate_length())), frames.sample_shots(MAX_FRAMES)
    first = (opening := next(sampled)).pixels
    shape, small = shape_of(first), shape_of(at_working_size(first))
    count = min(MOST_USUAL, max(least_usual, int(usual_pixels / math.prod(shape))))
    count = MAX_FRAMES if small == shape else count
    usual = {*evenly_spaced(max(expected, count), count)}
    fits = min(expected, count) * first.nbytes <= memory - OTHER_BYTES - for_motion * example_bytes(
        shape, expected
    )
    # In one piece each. A small block that lasted would pin the gap that a decoded frame leaves in the heap.
    slots = {index: slot for slot, index in enumerate(sorted(usual)[:expected])} if fits else {}
    smalls, wholes = (
        np.empty((MAX_FRAMES, *small, 3), np.uint8),
        np.empty((len(slots), *first.shape), first.dtype),
    )
    places, examples, exemplary = [], {}, evenly_spaced(expected, EXAMPLES * for_motion)
    for index, shot in enumerate(progress.track(chain([opening], sampled), expected)):
        smalls[index] = frames.view(at_working_size(shot.pixels))
        places.append(shot.place)
        if index in exemplary:
            examples[index] = to_keep(finest(frames.shown(shot.pixels)))
        if index in slots:
            wholes[slots[index]] = shot.pixels
    pictures, held = list(smalls[: index + 1]), {t: wholes[slot] for t, slot in slots.items() if t <= index}
    if len(pictures) <= VERY_SHORT and shape_of(pictures[0]) != shape:
        pixels = min(photo_pixels, all_photo_pixels // len(pictures))
        whole = held.values() if len(held) == len(pictures) else frames.sample(MAX_FRAMES)
        pictures = [frames.view(at_working_size(frame, pixels)) for frame in whole]
    return Sample(frames, shape, places, usual, held, examples), pictures


def example_bytes(shape: Shape, length: int) -> int:
    return 3 * min(EXAMPLES, length) * min(FINEST_PIXELS, math.prod(shape))


def finest(frame: Image) -> Image:
    """The size that the detector starts from."""
    return halved_to(frame, FINEST_PIXELS)


def at_working_size(frame: Image, pixels: int = PIXELS) -> Image:
    """By halving as far as that goes, which is several times as fast."""
    whole = frame
    while _area(frame) >= 4 * pixels / CLOSE_ENOUGH and not (frame.shape[0] % 2 or frame.shape[1] % 2):
        frame = halved(frame)
    return frame if frame is not whole and _area(frame) <= CLOSE_ENOUGH * pixels else shrink(frame, pixels)


def _area(frame: Image) -> int:
    return math.prod(shape_of(frame))
