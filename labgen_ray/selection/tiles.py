"""Stream a video through horizontal strips of per-pixel state, within a memory budget."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape
from labgen_ray.core.hosts import Host, Pending, ThreadHost, results_in_order
from labgen_ray.core.memory import free_memory
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.errors import TooFewFramesError, VideoError
from labgen_ray.selection.strips import Recipe, Strip, TileKeeper, cut_strips

_log = logging.getLogger(__name__)

Sample = tuple[Image, Plane | None]
"""A frame, and its motion scores if the recipe needs any."""

PIXELS_PER_TILE = 200_000
"""Below this, the halo and the hand-over cost more than another core gives."""
BATCH_PIXELS, MIN_BATCH_FRAMES, MAX_BATCH_FRAMES, STATE_BYTES_PER_FRAME = 6_000_000, 16, 64, 8
"""Every batch walks the whole state, but a large one needs fresh memory. So batches grow with the state."""
BATCHES_IN_FLIGHT = 2
BATCH_SHARE = 0.25
"""The part of the memory budget that goes to frames on their way."""


def _tile_thread() -> Host:
    return ThreadHost(TileKeeper())


class TilePool:
    """Runs a recipe over a video. The result does not depend on the tiles, the budget or the hosts.

    `tiles` is how many strips are worked on at once; by default as many as `cores` and the picture's size
    justify. `memory` is a budget in bytes, or a function that gives it before each run; by default half of
    what is free. Strips that do not fit in it together take turns, and the video is read again for each turn.
    No strip's state is larger than `tile_bytes`. Strips run on threads of this process while their state
    fits in `own_bytes`, and else on hosts from `new_host`.
    """

    def __init__(
        self,
        *,
        tiles: int | None = None,
        memory: int | Callable[[], int] | None = None,
        cores: int | None = None,
        tile_bytes: float = math.inf,
        own_bytes: float = 0,
        new_host: Callable[[], Host] = _tile_thread,
    ) -> None:
        self._memory = memory or free_memory() // 2
        self._tiles, self.cores = tiles, cores or cv2.getNumberOfCPUs()
        self._tile_bytes, self._own_bytes, self._new_host = tile_bytes, own_bytes, new_host
        self._hosts: defaultdict[Callable[[], Host], list[Host]] = defaultdict(list)

    def memory(self) -> int:
        return self._memory() if callable(self._memory) else self._memory

    def run(
        self,
        recipe: Recipe,
        read: Callable[[], Iterable[Sample]],
        shape: Shape,
        expected_frames: int,
        progress: Progress = SILENT,
    ) -> Array:
        """Feed what each call of `read` yields to the recipe's tiles, and join their results."""
        memory = self.memory()
        turns = self._plan_turns(recipe, shape, memory)
        batch_size = self._batch_size(recipe, shape[0] * shape[1], memory)
        hosts = self._hosts_for(recipe, turns[0])

        _log.debug(
            "%s in %d turns of %d tiles, %d frames a batch",
            type(recipe).__name__,
            len(turns),
            len(turns[0]),
            batch_size,
        )
        reads = len(turns) * recipe.passes
        stretches = (progress.part(index / reads, (index + 1) / reads) for index in range(reads))
        pieces: list[Array] = []
        for strips in turns:
            placed = list(zip(hosts, strips, strict=False))
            try:
                _gather(host.submit("start", recipe, strip) for host, strip in placed)
                for _ in range(recipe.passes):
                    samples = next(stretches).track(read(), expected_frames)
                    finished = _run_pass(placed, batched(samples, batch_size))
                pieces += finished
            finally:
                for host, _ in placed:
                    host.submit("release")
        return np.concatenate(pieces)

    def _batch_size(self, recipe: Recipe, pixels: int, memory: int) -> int:
        queued = pixels * (recipe.pixel.size + 2) * (BATCHES_IN_FLIGHT + 1)  # per frame, with its scores
        fitting = int(min(memory * BATCH_SHARE, self._tile_bytes / 2)) // queued
        wanted = max(
            MIN_BATCH_FRAMES, BATCH_PIXELS // pixels, recipe.bytes_per_pixel // STATE_BYTES_PER_FRAME
        )
        return max(1, min(MAX_BATCH_FRAMES, wanted, fitting))

    def _hosts_for(self, recipe: Recipe, strips: Sequence[Strip]) -> list[Host]:
        state = recipe.bytes_per_pixel * sum(strip.height * strip.width for strip in strips)
        new_host = _tile_thread if state <= self._own_bytes else self._new_host
        hosts = self._hosts[new_host]
        hosts += [new_host() for _ in strips[len(hosts) :]]
        return hosts

    def _plan_turns(self, recipe: Recipe, shape: Shape, memory: int) -> list[Sequence[Strip]]:
        height, width = shape
        tiles = self._tiles or max(1, min(self.cores, height * width // PIXELS_PER_TILE))
        rows_at_once = int(memory * (1 - BATCH_SHARE)) // (width * recipe.bytes_per_pixel)
        if rows_at_once == 0:
            raise VideoError(f"{memory} bytes of memory cannot hold one row: raise it, or lower S")
        tile_rows = max(1, int(min(height, self._tile_bytes / (width * recipe.bytes_per_pixel))))
        tiles = self._tiles or max(tiles, -(-min(height, rows_at_once) // tile_rows))
        rows_at_once = min(rows_at_once, tiles * tile_rows)
        tiles = min(tiles, rows_at_once)
        turns = -(-height // rows_at_once)
        return list(batched(cut_strips(shape, tiles * turns, recipe.halo), tiles))


def _run_pass(placed: Sequence[tuple[Host, Strip]], batches: Iterable[Sequence[Sample]]) -> list[Array]:
    sent = 0

    def deliveries() -> Iterator[Pending]:
        nonlocal sent
        for batch in batches:
            for host, strip in placed:
                frames = [frame[strip.top : strip.bottom] for frame, _ in batch]
                maps = [
                    scores[strip.halo_top : strip.halo_bottom] for _, scores in batch if scores is not None
                ]
                yield host.submit("add", sent, frames, maps)
            sent += len(batch)

    for _ in results_in_order(deliveries(), BATCHES_IN_FLIGHT * len(placed)):
        pass
    if sent == 0:
        raise TooFewFramesError("there are too few frames: a frame difference needs at least two")
    return _gather(host.submit("finish_pass", sent) for host, _ in placed)


def _gather(calls: Iterable[Pending]) -> list[Array]:
    return [call.result() for call in list(calls)]
