"""Fan out over videos: one worker per video at a time. The driver sends paths and gets small results."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import cv2
import psutil
import ray

from labgen_ray.background.tiles import TilePool
from labgen_ray.cluster.actors import start_segmentation_actor, start_tile_actor
from labgen_ray.cluster.plan import Plan, make_plan
from labgen_ray.data.footage import Video
from labgen_ray.errors import describe
from labgen_ray.generation import Workbench
from labgen_ray.outcomes import Outcomes
from labgen_ray.progress import SILENT, Progress
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.settings import ClusterSettings, SegmenterSettings

T = TypeVar("T")

ATTEMPTS = 3
POLL_SECONDS = 0.5


class VideoWorker:
    """Outlives a video, and so do its tile actors: starting a process costs more than a short video."""

    def __init__(self, plan: Plan, tiles: int | None, segmenter: Segmenter) -> None:
        cv2.setNumThreads(1)
        cores = min(plan.cores_per_worker, psutil.cpu_count() or 1)
        pool = TilePool(tiles=tiles, memory=plan.memory_per_worker, cores=cores, new_host=start_tile_actor)
        self._bench = Workbench(segmenter, pool, Progress(self._note_share))
        self._share = 0.0

    def run(self, work: Callable[[Video, Workbench], T], video: Video) -> tuple[T | None, str | None]:
        """The result, or why this video has none."""
        try:
            return work(video, self._bench), None
        except ray.exceptions.RayError:
            raise  # no fault of the video: the driver runs it again
        except Exception as error:
            return None, describe(error)
        finally:
            self._share = 0.0

    def share_done(self) -> float:
        return self._share

    def _note_share(self, share: float) -> None:
        self._share = share


@dataclass
class _Run:
    worker: Any
    index: int
    attempt: int
    share: float = 0.0
    question: Any = None

    def poll(self) -> float:
        """The latest share that the worker reported, without waiting for it."""
        if self.question is None:
            self.question = self.worker.share_done.remote()
        elif ray.wait([self.question], timeout=0)[0]:
            question, self.question = self.question, None
            try:
                self.share = max(self.share, ray.get(question))
            except ray.exceptions.RayError:
                self.share = 0.0
        return self.share


class WorkerPool:
    def __init__(self, plan: Plan, tiles: int | None, segmenter: Segmenter) -> None:
        self.segmenter = segmenter
        self._plan, self._tiles = plan, tiles
        self._workers = [self._start_worker() for _ in range(plan.workers)]

    def map(
        self,
        work: Callable[[Video, Workbench], T],
        videos: Sequence[Video],
        progress: Progress = SILENT,
        costs: Sequence[float] | None = None,
    ) -> Outcomes[T]:
        """Run `work` on every video. One that fails stops no other; one whose worker dies is run again.

        `costs` weigh the progress, and the costliest video starts first so that it does not end alone.
        """
        weights = [max(cost, 1) for cost in costs or [1] * len(videos)]
        finished, total = 0.0, sum(weights)
        shared_work = ray.put(work)
        queue = deque((index, 1) for index in sorted(range(len(videos)), key=lambda i: -weights[i]))
        idle = list(self._workers)
        running: dict[Any, _Run] = {}
        answers: dict[int, tuple[Any, str | None]] = {}
        while queue or running:
            while queue and idle:
                run = _Run(idle.pop(), *queue.popleft())
                running[run.worker.run.remote(shared_work, videos[run.index])] = run
            for reference in ray.wait(list(running), timeout=POLL_SECONDS)[0]:
                run = running.pop(reference)
                try:
                    answers[run.index] = ray.get(reference)
                    idle.append(run.worker)
                except ray.exceptions.RayError as error:
                    idle.append(self._replace(run.worker))
                    if run.attempt < ATTEMPTS:
                        queue.append((run.index, run.attempt + 1))
                    else:
                        cause = str(error).strip().splitlines()[-1]
                        answers[run.index] = None, f"a process died on each of {ATTEMPTS} attempts: {cause}"
                finished += weights[run.index] * (run.index in answers)
            under_way = sum(weights[run.index] * run.poll() for run in running.values())
            progress.report((finished + under_way) / total)

        ordered = [(video, *answers[index]) for index, video in enumerate(videos)]
        return Outcomes(
            done=[(video, value) for video, value, cause in ordered if cause is None],
            failed=[(video, cause) for video, _, cause in ordered if cause is not None],
        )

    def stop(self) -> None:
        for worker in self._workers:
            ray.kill(worker)  # its tile actors end with it

    def _start_worker(self) -> Any:
        # The second thread answers questions about progress.
        actor = ray.remote(VideoWorker).options(num_cpus=1, max_concurrency=2)
        return actor.remote(self._plan, self._tiles, self.segmenter)

    def _replace(self, worker: Any) -> Any:
        ray.kill(worker)
        fresh = self._start_worker()
        self._workers = [fresh if other is worker else other for other in self._workers]
        return fresh


@contextmanager
def worker_pool(
    cluster: ClusterSettings,
    segmenter: SegmenterSettings,
    *,
    videos: int,
    needs_network: bool,
    tiles: int | None = None,
) -> Iterator[WorkerPool]:
    plan = make_plan(ray.cluster_resources(), cluster, videos)
    count = plan.segmenters if needs_network else 0
    hosts = [start_segmentation_actor(segmenter, plan.gpus_per_segmenter) for _ in range(count)]
    pool = WorkerPool(plan, tiles, Segmenter(segmenter, hosts))
    try:
        # A model that cannot be loaded ends the job once, here, instead of failing every video.
        for loading in [host.submit("describe") for host in hosts]:
            loading.result()
        yield pool
    finally:
        pool.stop()
        for host in hosts:
            ray.kill(host.actor)
