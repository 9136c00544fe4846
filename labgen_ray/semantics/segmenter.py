"""Stream frames through the networks that some hosts keep. Nothing here needs torch."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, chain, cycle
from typing import Any

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.hosts import Host, Pending, ThreadHost, results_in_order
from labgen_ray.core.tone import Viewer
from labgen_ray.semantics.classes import Classes
from labgen_ray.semantics.grid import to_network_input, to_pixels
from labgen_ray.semantics.priors import ClassCounts, Priors
from labgen_ray.semantics.settings import AnyNetwork, Score, SegmenterSettings

Question = tuple[Priors, Score]

CALLS_PER_HOST = 2
MAX_WAITING_BYTES = 256 * 2**20
"""Of full-size frames that wait for their scores."""


def hosts_in_process(settings: AnyNetwork, threads: int | None) -> list[Host]:
    from labgen_ray.semantics.keeper import NetworkKeeper

    keeper = NetworkKeeper(settings)
    threads = (threads or cv2.getNumberOfCPUs()) if keeper.device.type == "cpu" else 1
    return [ThreadHost(keeper) for _ in range(threads)]


@dataclass(frozen=True)
class Segmenter:
    settings: SegmenterSettings
    hosts: Sequence[Host]
    """Each keeps a `NetworkKeeper`."""

    @classmethod
    def in_process(cls, settings: SegmenterSettings, threads: int | None = None) -> Segmenter:
        return cls(settings, hosts_in_process(settings, threads))

    @cached_property
    def _description(self) -> tuple[Classes, int]:
        return self.hosts[0].submit("describe").result()

    @property
    def classes(self) -> Classes:
        return self._description[0]

    def features(self, frames: Iterable[Image]) -> Iterator[Array]:
        """Each frame's (rows, columns, dimensions) unit features."""
        return self._map(((frame,) for frame in frames), lambda host, inputs: host.submit("features", inputs))

    def count_classes(
        self, labelled: Iterable[tuple[Image, Plane]], vocabulary: Array | None
    ) -> Iterator[ClassCounts]:
        return self._map(
            labelled, lambda host, inputs, labels: host.submit("count_classes", inputs, labels, vocabulary)
        )

    def motion_scores(
        self, frames: Iterable[Image], priors: Priors, score: Score, view: Viewer = np.asarray
    ) -> Iterator[tuple[Image, Plane]]:
        """Each frame with its pixels' probability of foreground, in 12 bits."""
        for frame, grids in self.score_grids(frames, [(priors, score)], view):
            yield frame, to_pixels(grids[0], shape_of(frame), self.settings)

    def score_grids(
        self, frames: Iterable[Image], questions: Sequence[Question], view: Viewer = np.asarray
    ) -> Iterator[tuple[Image, Array]]:
        """The same at the network's resolution, as (questions, rows, columns), from one run of it."""
        matched = [(priors.matched_to(self.classes), score) for priors, score in questions]
        asked = [(priors.vocabulary, priors.of(score), score) for priors, score in matched]
        waiting: deque[Image] = deque()

        def remembered() -> Iterator[tuple[Image]]:
            for frame in frames:
                waiting.append(frame)
                yield (view(frame),)

        def call(host: Host, inputs: list[Image]) -> Pending:
            return host.submit("motion_scores", inputs, asked)

        for grids in self._map(remembered(), call):
            yield waiting.popleft(), grids

    def _map(self, rows: Iterable[tuple[Array, ...]], call: Callable[..., Pending]) -> Iterator[Any]:
        """One answer per row, a frame and what goes with it, in order."""
        remaining = iter(rows)
        if (first := next(remaining, None)) is None:
            return
        may_wait = max(CALLS_PER_HOST, MAX_WAITING_BYTES // first[0].nbytes)
        batch_size = min(self._description[1], may_wait // CALLS_PER_HOST)

        def calls() -> Iterator[Pending]:
            # A fixed rotation brings a second pass over the same frames to the hosts that cached them.
            for host, batch in zip(cycle(self.hosts), batched(chain([first], remaining), batch_size)):
                frames, *others = zip(*batch, strict=True)
                yield call(host, [to_network_input(frame, self.settings) for frame in frames], *others)

        in_flight = min(CALLS_PER_HOST * len(self.hosts), may_wait // batch_size)
        yield from chain.from_iterable(results_in_order(calls(), in_flight))
