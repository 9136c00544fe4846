"""Fan out over videos, on however many nodes there are. The driver sends paths and gets small results."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import ray

from labgen_ray.cluster.alone import OwnProcess
from labgen_ray.cluster.failures import Failure
from labgen_ray.cluster.plan import (
    POLL_SECONDS,
    WORKER_BYTES,
    Node,
    Patience,
    live_nodes,
    share_of,
    wanted_workers,
)
from labgen_ray.cluster.segmenters import Segmenters
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect
from labgen_ray.cluster.workers import VideoWorker
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.errors import ClusterError, ModelError
from labgen_ray.methods.base import Method, Workbench
from labgen_ray.semantics.classes import Classes
from labgen_ray.semantics.recogniser import Recogniser
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import RecogniserSettings, SegmenterSettings

_log = logging.getLogger(__name__)

WORKER_DEATHS, ATTEMPTS = 3, 10
"""A video is given up once its own worker has died this often, or after this many losses of any kind."""
MOST_MEASURED = 5000
"""Among more videos, the order gains less than opening each of them twice costs."""
LOOK_SECONDS = 0.2
"""Between questions about nodes and progress, which cost more than a tiny video."""


@dataclass(frozen=True)
class _Worker:
    actor: Any
    node: str


@dataclass
class _Job:
    index: int
    attempts: int = 0
    deaths: int = 0


@dataclass
class _Run:
    worker: _Worker
    job: _Job
    share: float = 0.0
    question: Any = None

    def poll(self) -> float:
        """The latest share that the worker reported, without waiting for it."""
        if self.question is None:
            self.question = self.worker.actor.share_done.remote()
        elif ray.wait([self.question], timeout=0)[0]:
            question, self.question = self.question, None
            try:
                self.share = max(self.share, ray.get(question))
            except ray.exceptions.RayError:
                self.share = 0.0
        return self.share


class WorkerPool:
    def __init__(
        self, cluster: ClusterSettings, segmenter: SegmenterSettings, needs_network: bool, tiles: int | None
    ) -> None:
        self._cluster, self._segmenter, self._tiles = cluster, segmenter, tiles
        self._segmenters = Segmenters(segmenter, cluster) if needs_network else None
        self._recognisers: Segmenters | None = None
        self._request = {"CPU": 1, "memory": WORKER_BYTES} if cluster.joins else {"CPU": 1.0}
        self._starting: dict[Any, Any] = {}
        self._idle: list[_Worker] = []
        self._running: dict[Any, _Run] = {}
        self._failed_starts = 0

    def start(self, videos: int) -> None:
        """On a private Ray, start every process now, instead of each when the one before it is ready."""
        if not self._cluster.joins:
            nodes = live_nodes()
            self._staff(wanted_workers(nodes, self._cluster, videos))
            self._segmenter_on(nodes[0], nodes)

    def recognise(self, settings: RecogniserSettings) -> None:
        """From now on, every video's workbench has this recogniser. A segmenter does not share its GPUs."""
        is_taken = self._segmenters and self._segmenters.use_gpus
        self._recognisers = Segmenters(
            settings.model_copy(update={"device": "cpu"}) if is_taken else settings, self._cluster
        )

    def measure[Item](self, length: Callable[[Item], int], videos: Sequence[Item]) -> list[int]:
        """Costs for `map`; 0 for a video that fails."""
        if len(videos) > MOST_MEASURED:
            return [1] * len(videos)
        found = {str(video): one for video, one in self.map(lambda video, _: length(video), videos).done}
        return [found.get(str(video), 0) for video in videos]

    def classes(self, video: object) -> Classes:
        """Loads the network, so that one that cannot be loaded ends the job once, not every video."""
        outcomes = self.map(lambda _, bench: bench.segmenter.classes, [video])
        if outcomes.failed:
            raise ModelError(outcomes.failed[0][1])
        return outcomes.done[0][1]

    def map[Item, T](
        self,
        work: Callable[[Item, Workbench], T],
        videos: Sequence[Item],
        progress: Progress = SILENT,
        costs: Sequence[float] | None = None,
    ) -> Outcomes[Item, T]:
        """Run `work` on every video. One that fails stops no other; one that loses a process is run again.

        `costs` weigh the progress, and the costliest video starts first so that it does not end alone.
        """
        weights = [max(cost, 1) for cost in costs or [1] * len(videos)]
        finished, total = 0.0, sum(weights)
        shared_work, patience = ray.put(work), Patience(self._request, self._cluster)
        fresh = (_Job(int(index)) for index in np.argsort(np.negative(weights), kind="stable"))
        again: deque[_Job] = deque()
        values: list[Any] = [None] * len(videos)
        causes: dict[int, str] = {}
        left, looked = len(videos), -math.inf
        while left:
            if time.monotonic() - looked >= LOOK_SECONDS:
                nodes, looked = live_nodes(), time.monotonic()
                patience.check(nodes)
                under_way = sum(weights[run.job.index] * run.poll() for run in self._running.values())
                progress.report((finished + under_way) / total)
            workers = wanted_workers(nodes, self._cluster, left)
            self._staff(workers)
            while left > len(self._running) and self._idle:
                worker = self._idle.pop()
                if node := next((node for node in nodes if node.id == worker.node), None):
                    job = again.popleft() if again else next(fresh)
                    tools = (
                        self._segmenter_on(node, nodes),
                        self._recogniser_on(node, nodes),
                        share_of(node, nodes, workers, self._cluster),
                    )
                    call = worker.actor.run.remote(shared_work, videos[job.index], *tools)
                    self._running[call] = _Run(worker, job)
            for call in ray.wait([*self._running, *self._starting], timeout=POLL_SECONDS)[0]:
                if call in self._starting:
                    self._welcome(call)
                    looked = -math.inf  # its node may be new
                    continue
                job = self._running[call].job
                if answer := self._collect(call):
                    values[job.index], failure = answer
                    if failure:
                        causes[job.index] = failure.logged(videos[job.index])
                        failure.end_if_outage()
                    left, finished = left - 1, finished + weights[job.index]
                    _log.debug("%s is done, %d to go", videos[job.index], left)
                else:
                    _log.info("%s lost a process, and is run again", videos[job.index])
                    again.append(job)
        progress.report(1)
        return Outcomes(
            done=[(video, values[index]) for index, video in enumerate(videos) if index not in causes],
            failed=[(videos[index], causes[index]) for index in sorted(causes)],
        )

    def stop(self) -> None:
        workers = [*self._idle, *(run.worker for run in self._running.values())]
        for actor in (*self._starting.values(), *(worker.actor for worker in workers)):
            ray.kill(actor)  # its tile actors end with it
        for actors in filter(None, (self._segmenters, self._recognisers)):
            actors.stop()

    def _segmenter_on(self, node: Node, nodes: Sequence[Node]) -> Segmenter:
        return Segmenter(
            self._segmenter, self._segmenters.for_worker_on(node, nodes) if self._segmenters else []
        )

    def _recogniser_on(self, node: Node, nodes: Sequence[Node]) -> Recogniser | None:
        if not (actors := self._recognisers):
            return None
        return Recogniser(str(actors.settings.model), partial(list, actors.for_worker_on(node, nodes)))

    def _staff(self, workers: int) -> None:
        """Ask for more workers, or withdraw requests that would bring nodes with nothing to do."""
        surplus = len(self._starting) + len(self._idle) + len(self._running) - workers
        for _ in range(-surplus):
            # The second thread answers questions about progress.
            options = {"num_cpus": 1, "memory": self._request.get("memory"), "max_concurrency": 2}
            options["enable_task_events"] = False  # Ray would keep a record of every call
            actor: Any = (
                ray.remote(VideoWorker).options(**options, scheduling_strategy="SPREAD").remote(self._tiles)
            )
            self._starting[actor.node.remote()] = actor
        for _ in range(min(surplus, len(self._starting)) if self._cluster.joins else 0):
            ray.kill(self._starting.popitem()[1])

    def _welcome(self, call: Any) -> None:
        actor = self._starting.pop(call)
        try:
            self._idle.append(_Worker(actor, ray.get(call)))
            self._failed_starts = 0
        except ray.exceptions.RayError as error:
            self._failed_starts += 1
            if self._failed_starts > ATTEMPTS + len(self._starting):
                raise ClusterError(f"workers do not start; every node needs this package. {error}") from error

    def _collect(self, call: Any) -> tuple[Any, Failure | None] | None:
        """None if the video should be run again."""
        run = self._running.pop(call)
        try:
            answer = ray.get(call)
        except ray.exceptions.RayError as error:
            ray.kill(run.worker.actor)
            is_preempted = getattr(error, "preempted", False) or all(
                n.id != run.worker.node for n in live_nodes()
            )
            run.job.attempts += 1
            run.job.deaths += not (is_preempted or isinstance(error, ray.exceptions.RayTaskError))
            if run.job.deaths < WORKER_DEATHS and run.job.attempts < ATTEMPTS:
                return None
            cause = str(error).strip().splitlines()[-1]
            return None, Failure(
                f"a process died on each of {run.job.attempts} attempts: {cause}", str(error)
            )
        self._idle.append(run.worker)
        return answer


@contextmanager
def worker_pool(
    cluster: ClusterSettings, segmenter: SegmenterSettings, *, needs_network: bool, tiles: int | None = None
) -> Iterator[WorkerPool]:
    pool = WorkerPool(cluster, segmenter, needs_network, tiles)
    try:
        yield pool
    finally:
        pool.stop()


@contextmanager
def pool_for[M: Method](
    methods: Sequence[M],
    videos: Sequence[object],
    cluster: ClusterSettings,
    tiles: int | None = None,
) -> Iterator[tuple[WorkerPool | OwnProcess, list[M]]]:
    """Workers, and the methods matched to their network: a mismatch is one error, not one per video."""
    needs_network = any(method.needs_network for method in methods)
    wants_ray = needs_network or tiles or cluster != ClusterSettings() or ray.is_initialized()
    if len(videos) == 1 and not wants_ray:
        yield OwnProcess(Segmenter(methods[0].network, [])), list(methods)
        return
    with (
        connect(cluster),
        worker_pool(cluster, methods[0].network, needs_network=needs_network, tiles=tiles) as pool,
    ):
        pool.start(len(videos))
        classes = pool.classes(videos[0]) if needs_network else None
        yield pool, [method.matched_to(classes) if classes else method for method in methods]
