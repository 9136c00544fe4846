"""Fan out plain functions as Ray tasks."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import ray

from labgen_ray.cluster.failures import Failure
from labgen_ray.cluster.plan import POLL_SECONDS, Patience, live_nodes
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.errors import ClusterError, LabgenError
from labgen_ray.storage.outages import ride_out_outages

RETRIES, SHOWN_PROBLEMS = 5, 10


def run_tasks[T](
    work: Callable[..., T],
    arguments: Sequence[tuple[Any, ...]],
    cluster: ClusterSettings,
    progress: Progress = SILENT,
) -> list[T]:
    """One result per tuple. Every task runs even if some fail, so that one error can name them all."""
    task, patience = ray.remote(_attempt).options(max_retries=RETRIES), Patience({"CPU": 1}, cluster)
    references = [task.remote(work, *given) for given in arguments]
    waiting, answers = references, dict[Any, tuple[Any, Failure | None]]()
    while waiting:
        patience.check(live_nodes())
        ready, waiting = ray.wait(waiting, num_returns=len(waiting), timeout=POLL_SECONDS)
        try:  # at once, since a large answer is lost with its node
            answers.update(zip(ready, ray.get(ready), strict=True))
        except ray.exceptions.RayError as error:
            raise ClusterError(f"a task's process died on every attempt: {error}") from error
        for failure in filter(None, (answers[call][1] for call in ready)):
            failure.end_if_outage()
        progress.report(1 - len(waiting) / len(references))
    ordered = [answers[call] for call in references]
    if problems := [failure.logged(work.__name__) for _, failure in ordered if failure]:
        more = [f"and {len(problems) - SHOWN_PROBLEMS} more"] if problems[SHOWN_PROBLEMS:] else []
        raise LabgenError("\n".join(problems[:SHOWN_PROBLEMS] + more))
    return [value for value, _ in ordered]


def _attempt[T](work: Callable[..., T], *arguments: Any) -> tuple[T | None, Failure | None]:
    cv2.setNumThreads(1)
    ride_out_outages()
    try:
        return work(*arguments), None
    except Exception as error:
        return None, Failure.of(error)
