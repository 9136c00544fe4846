"""LaBGen's selection: per patch, the S frames with the fewest foreground pixels, and then their median.

A first reading only counts, which settles every patch's frames. A second fetches their pixels.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, cycle, islice, pairwise, product

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Pixel, Plane, Shape, aligned_zeros
from labgen_ray.core.frames import FrameSource, runs_of
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.errors import TooFewFramesError
from labgen_ray.selection.median import median_of_slots
from labgen_ray.selection.strips import Strip
from labgen_ray.selection.tiles import TilePool
from labgen_ray.simd.lanes import LANES

type Counted = tuple[int, Array]
"""A frame's place in the video, and the foreground pixels in each of its patches."""

BATCH = 256


def patch_edges(side: int, n: int) -> Array:
    """The first patches take the pixels that are left over."""
    cuts = np.arange(min(n, side) + 1)
    return cuts * (side // n) + np.minimum(cuts, side % n)


def count_per_patch(mask: Plane, n: int) -> Array:
    """Of a uint8 plane of zeros and ones, row by row."""
    corners = cv2.integral(mask)[np.ix_(*(patch_edges(side, n) for side in mask.shape))]
    return np.diff(np.diff(corners, axis=0), axis=1).ravel()


def neighbours(frames: Iterable[Image]) -> Iterator[tuple[int, Image, Image]]:
    """Each frame that has one straight after it: its place, itself and that one."""
    places = count()
    for run in runs_of(frames):
        for (frame, place), (following, _) in pairwise(zip(run, places, strict=False)):
            yield place, frame, following


def back_and_forth(length: int, passes: int) -> Iterator[int]:
    """The places of the frames. The one at which a pass turns comes once."""
    yield from range(length)
    for _ in range(passes // 2):
        yield from chain(range(length - 2, -1, -1), range(1, length))


class Shortlist:
    """Per patch, the `s` frames with the lowest counts. Of equals, the latest to be added comes first."""

    def __init__(self, s: int, *, latest_wins: bool = True) -> None:
        self._s, self._latest_wins = s, latest_wins
        self._blocks: list[Array] = []
        """Each is (2, entries, patches): counts and places, with the winner of a tie first."""

    def add(self, place: int, counts: Array) -> None:
        self.extend(np.stack([counts, np.full_like(counts, place)])[:, None])

    def extend(self, block: Array) -> None:
        self._blocks.append(block)
        if len(self._blocks) > BATCH:
            self.best()

    def best(self) -> Array:
        if not self._blocks:
            raise TooFewFramesError("there are too few frames: motion needs at least two")
        entries = np.concatenate(self._blocks[:: -1 if self._latest_wins else 1], axis=1)
        order = np.argsort(entries[0], axis=0, kind="stable")[: self._s]
        self._blocks = [np.take_along_axis(entries, order[None], axis=1)]
        return self._blocks[0]


def select_in_order(counted: Iterable[Counted], s: int) -> Array:
    """(samples, patches): the places of the selected frames."""
    shortlist = Shortlist(s)
    for place, counts in counted:
        shortlist.add(place, counts)
    return shortlist.best()[1]


def select_in_passes(steps: Iterable[tuple[Counted, Counted]], s: int, passes: int) -> Array:
    """The same for motion that has no memory, so that one reading gives what every pass would see.

    Each step between two frames comes with what it counts forwards, and what backwards.
    """
    forwards, backwards, total = Shortlist(s), Shortlist(s, latest_wins=False), Shortlist(s)
    for ahead, back in steps:
        forwards.add(*ahead)
        backwards.add(*back)
    for shortlist in islice(cycle([forwards, backwards]), passes):
        total.extend(shortlist.best())
        total.best()
    return total.best()[1]


def median_of_patches(
    frames: FrameSource, selected: Array, n: int, tiles: TilePool, progress: Progress = SILENT
) -> Image:
    """A frame that was selected in several passes counts as often."""
    shape, wanted = frames.shape(), np.unique(selected)
    needed = set(wanted.tolist())

    def read() -> Iterator[tuple[Image, None]]:
        return (
            (frame, None) for place, frame in enumerate(islice(frames, max(needed) + 1)) if place in needed
        )

    recipe = PatchRecipe(np.searchsorted(wanted, selected), shape, n, frames.pixel())
    return tiles.run(recipe, read, shape, len(needed), progress)


@dataclass(frozen=True)
class PatchRecipe:
    selected: Array
    """(samples, patches): places among the frames that the tile is given."""
    shape: Shape
    n: int
    pixel: Pixel
    passes = 1
    halo = 0

    @property
    def bytes_per_pixel(self) -> int:
        return self.pixel.size * (len(self.selected) + 2)

    def build(self, strip: Strip) -> PatchSamples:
        return PatchSamples(self, strip)


class PatchSamples:
    def __init__(self, recipe: PatchRecipe, strip: Strip) -> None:
        rows = np.clip(patch_edges(recipe.shape[0], recipe.n) - strip.top, 0, strip.height)
        self._boxes = list(
            product(pairwise(rows.tolist()), pairwise(patch_edges(strip.width, recipe.n).tolist()))
        )
        self._selected, self._width, self._seen = recipe.selected, strip.width, 0
        padded = -(-strip.width // LANES) * LANES
        kind, channels = recipe.pixel
        self._samples = aligned_zeros((strip.height, len(recipe.selected), padded, *channels), kind.type)

    def add(self, frames: Sequence[Image], scores: Sequence[Plane]) -> None:
        places = self._selected - self._seen
        for slot, patch in np.argwhere((places >= 0) & (places < len(frames))).tolist():
            (top, bottom), (left, right) = self._boxes[patch]
            self._samples[top:bottom, slot, left:right] = frames[places[slot, patch]][top:bottom, left:right]
        self._seen += len(frames)

    def finish_pass(self) -> Image:
        height, slots, *row = self._samples.shape
        medians = median_of_slots(self._samples.reshape(height, 1, slots, -1), slots)
        return medians.reshape(height, *row)[:, : self._width]
