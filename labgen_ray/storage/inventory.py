"""What jobs have put in a folder. It tells their files from the user's, and shows when some are gone."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from labgen_ray.errors import MissingError, SettingsError, StorageError, UnreachableError
from labgen_ray.storage.location import Location

INVENTORY, FORMAT_VERSION = ".labgen-files.json", 1
_BOOKKEEPING = (".json", ".log")
"""Nobody keeps work of their own in these, so a changed one is just damaged."""


class Tally(NamedTuple):
    """Of the files that fit one pattern. Unlike times, it survives a copy."""

    files: int
    size: int


@dataclass(frozen=True)
class Inventory:
    folder: Location
    patterns: Sequence[str]
    """Of all that the work may write or remove. In a file's name, `#` stands for a number and `*` for any
    text. One that ends in a slash is a folder, with all that is in it. They are stored as keys, so
    one that is spelled anew disowns its files."""
    is_inherited: bool = False
    """From a release that kept no inventory, so that what it does not list may well be ours."""

    def is_whole(self) -> bool:
        """Whether all that the last work wrote is still there."""
        listed, found = self._read(), self._found()
        return all((one := listed.get(key)) and len(found[key]) >= one.files for key in self.patterns)

    def check(self) -> None:
        """Refuses to go near a file that no job wrote, or that was changed since."""
        listed = self._read()
        for pattern, sizes in self._found().items():
            known = listed.get(pattern, None if self.is_inherited else Tally(0, 0))
            is_ours = known is None or len(sizes) < known.files or _tally(sizes) == known
            if known and len(sizes) == known.files and pattern.endswith(_BOOKKEEPING):
                is_ours = True
            if sizes and not is_ours:
                is_changed = bool(known and known.files)
                name = pattern if is_changed and sizes.keys() != {pattern} else min(sizes)
                what = (
                    "was changed since a job wrote it"
                    if is_changed
                    else "is there, and a job did not write it"
                )
                raise SettingsError(
                    f"{self.folder / name} {what}. This run would replace it: "
                    "move it away, or choose another output"
                )
            if self.folder.is_local and pattern in sizes and not pattern.endswith("/"):
                (self.folder / pattern).check_replaceable()

    @contextmanager
    def replacing(self) -> Iterator[None]:
        """For the work. If that is killed, whatever fits the patterns is taken to be ours."""
        self.check()
        listed = self._read()
        self._write(listed | dict.fromkeys(self.patterns))
        try:
            yield
        finally:
            with suppress(StorageError, UnreachableError):  # which is as if it was killed
                self._write(listed | {pattern: _tally(sizes) for pattern, sizes in self._found().items()})

    def files(self) -> list[Location]:
        return [self.folder / name for sizes in self._found().values() for name in sizes]

    def _found(self) -> dict[str, dict[str, int]]:
        """By pattern, the size of each file."""
        found: dict[str, dict[str, int]] = {pattern: {} for pattern in self.patterns}
        by_folder = defaultdict[str, list[str]](list)
        for pattern in self.patterns:
            by_folder[posixpath.dirname(pattern.rstrip("/"))].append(pattern)
        for below, patterns in by_folder.items():
            # Most disks of Windows and macOS ignore case.
            fits = re.compile("|".join(f"({_regex(one)})" for one in patterns), re.IGNORECASE).fullmatch
            with suppress(MissingError):
                for name, size in (self.folder / below if below else self.folder).sizes():
                    if (match := fits(path := posixpath.join(below, name))) and not self._is_empty(path):
                        found[patterns[(match.lastindex or 0) - 1]][path] = size
        return found

    def _is_empty(self, path: str) -> bool:
        return path.endswith("/") and not any((self.folder / path.rstrip("/")).sizes())

    def _read(self) -> dict[str, Tally | None]:
        """None for a pattern that is being worked on."""
        with suppress(KeyError, MissingError, TypeError, ValueError):
            listed = json.loads((self.folder / INVENTORY).read())["patterns"]
            return {pattern: one and Tally(*one) for pattern, one in listed.items()}
        return {}

    def _write(self, listed: dict[str, Tally | None]) -> None:
        (self.folder / INVENTORY).write(json.dumps({"version": FORMAT_VERSION, "patterns": listed}).encode())


def _regex(pattern: str) -> str:
    text = re.escape(pattern)
    return text if pattern.endswith("/") else text.replace(r"\#", r"\d+").replace(r"\*", "[^/]*")


def _tally(sizes: dict[str, int]) -> Tally:
    return Tally(len(sizes), sum(sizes.values()))
