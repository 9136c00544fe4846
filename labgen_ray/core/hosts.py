"""Where tiles and networks run.

A host keeps one object and runs its methods one at a time, in the order they were submitted.
This is the only thing that differs between the in-process form (a thread, here) and the Ray form
(an actor, in `labgen_ray.cluster`), so the tile pool and the segmenter exist once.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count, islice, takewhile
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


def read_ahead[T](items: Iterable[T], depth: int) -> Iterator[T]:
    """Another thread draws up to `depth` items before they are needed."""
    remaining, thread = iter(items), ThreadPoolExecutor(max_workers=1)
    draws = (thread.submit(list, islice(remaining, 1)) for _ in count())
    try:
        yield from chain.from_iterable(takewhile(bool, results_in_order(draws, depth)))
    finally:
        thread.shutdown(cancel_futures=True)


def in_parallel[T, U](work: Callable[[T], U], items: Iterable[T], threads: int) -> Iterator[U]:
    """Like `map`, and as lazy, but for a few items ahead."""
    if threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from results_in_order((pool.submit(work, item) for item in items), 2 * threads)


def results_in_order(calls: Iterable[Pending], in_flight: int | Callable[[], int]) -> Iterator[Any]:
    """Draw from the lazy `calls` only while fewer than `in_flight` are unanswered: the back-pressure."""
    waiting: deque[Pending] = deque()
    for call in calls:
        waiting.append(call)
        if len(waiting) >= (in_flight() if callable(in_flight) else in_flight):
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
