"""How far a piece of work has come, as a share that nested steps can divide up."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    report: Callable[[float], None]
    """Called with a share between 0 and 1."""

    def part(self, start: float, end: float) -> Progress:
        """The progress of a step that covers this stretch of the work."""
        return Progress(lambda share: self.report(start + share * (end - start)))

    def track[T](self, items: Iterable[T], expected: int) -> Iterator[T]:
        for done, item in enumerate(items, 1):
            yield item
            self.report(min(1.0, done / max(expected, 1)))


SILENT = Progress(lambda share: None)
