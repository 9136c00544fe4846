"""The files below a folder in the order of their paths, leaping over those that are not wanted."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from labgen_ray.storage.buckets import is_bucket, pages
from labgen_ray.storage.location import LITTER, Location, explained, on_disk, stamp_of

SHORT_PAGE, FULL_PAGE = 20, 1000
type Leap = Callable[[str], str | None]
"""For an unwanted path, a later one up to which all are unwanted."""


@dataclass(frozen=True)
class Listed:
    root: Location
    path: str
    """Below the root."""
    facts: dict[str, Any] | None = None
    """If the listing gave them."""

    @property
    def file(self) -> Location:
        return self.root / self.path

    @property
    def stamp(self) -> str:
        return stamp_of(self._facts)

    @property
    def modified(self) -> float:
        return _unix(
            self._facts.get("LastModified") or self._facts.get("mtime") or self._facts.get("created")
        )

    @property
    def arrived(self) -> float:
        """By the storage's own clock. A copy can keep its original's time, but not this."""
        return max(self.modified, _unix(self._facts.get("created")))

    @cached_property
    def _facts(self) -> dict[str, Any]:
        with explained("read", self.file):
            return self.facts or self.root.filesystem.info(self.file.path)


class Scanner:
    def __init__(self, root: Location) -> None:
        self._root, self._names = root, lru_cache(16)(self._names_in)

    def scan(self, leap: Leap = lambda path: None, after: str = "") -> Iterator[Listed]:
        """Without hidden files. Some of the unwanted ones are listed too."""
        size = SHORT_PAGE
        while True:
            with explained("list", self._root):
                page, has_more = self._page(after, size)
            yield from (one for one in page if not _is_hidden(one.path))
            if not has_more:
                return
            target = leap(after := page[-1].path)
            # Where each name begins differently, a leap gains nothing, and long pages are cheaper.
            is_dense = target and len(page) > 1 and leap(page[-2].path) == target
            after, size = max(after, target or ""), SHORT_PAGE if is_dense else min(FULL_PAGE, 8 * size)

    def _page(self, after: str, size: int) -> tuple[list[Listed], bool]:
        if not is_bucket(self._root.filesystem):
            page = list(islice(self._walk("", after), size)) if self._root.is_folder() else []
            return page, len(page) == size
        found, has_more = next(
            pages(self._root.filesystem, self._root.path, after, MaxKeys=size), ([], False)
        )
        return [Listed(self._root, one["name"], one) for one in found], has_more

    def _walk(self, folder: str, after: str) -> Iterator[Listed]:
        names = self._names(folder)
        rest = after.removeprefix(folder) if after.startswith(folder) else ""
        for name in (names[k] for k in range(max(0, bisect_right(names, rest) - 1), len(names))):
            if not name.endswith("/"):
                if name > rest:
                    yield Listed(self._root, folder + name)
            elif (name > rest or rest.startswith(name)) and not _is_hidden(name):
                yield from self._walk(folder + name, after)

    def _names_in(self, folder: str) -> list[str]:
        """A folder's ends in a slash, which sorts them as a bucket does."""
        place = self._root / folder.rstrip("/") if folder else self._root
        if not place.is_local:
            files, folders = place.contents()
            return sorted([file.name for file in files] + [f"{one.name}/" for one in folders])
        try:
            if folder and place.links_back():
                return []
            return sorted(name + "/" * is_folder for name, is_folder in on_disk(place.path))
        except FileNotFoundError:  # the recorder has just deleted it
            return []


def _is_hidden(path: str) -> bool:
    return any(part.startswith(".") or part in LITTER for part in path.split("/"))


def _unix(time: Any) -> float:
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    return time.timestamp() if isinstance(time, datetime) else float(time or 0)
