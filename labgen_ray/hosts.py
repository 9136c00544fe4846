"""Where tiles and networks run.

A host keeps one object and runs its methods one at a time, in the order they were submitted.
This is the only thing that differs between the in-process form (a thread, here) and the Ray form
(an actor, in `labgen_ray.cluster`), so the tile pool and the segmenter exist once.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol


class Pending(Protocol):
    def result(self) -> Any:
        """Wait for the call, and return its value or raise its error."""
        ...


class Host(Protocol):
    def submit(self, method: str, *args: Any) -> Pending: ...


class ThreadHost:
    def __init__(self, guest: object) -> None:
        self._guest = guest
        self._thread = ThreadPoolExecutor(max_workers=1)

    def submit(self, method: str, *args: Any) -> Pending:
        return self._thread.submit(getattr(self._guest, method), *args)


def results_in_order(calls: Iterable[Pending], in_flight: int) -> Iterator[Any]:
    """Draw from the lazy `calls` only while fewer than `in_flight` are unanswered: the back-pressure."""
    waiting: deque[Pending] = deque()
    for call in calls:
        waiting.append(call)
        if len(waiting) >= in_flight:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
