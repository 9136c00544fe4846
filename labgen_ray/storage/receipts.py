"""The one rule for finished work: a result is reused if it is stored with the stamp that it would get now.

It is stored with its stamp in one write, or its receipt is written last.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from labgen_ray.core.digest import digest
from labgen_ray.storage.location import Location

DONE, FORMAT_VERSION = "done.json", 1


def work_stamp(*facts: object) -> str:
    """Of everything that a result depends on, this release included."""
    return digest((_release(), facts))


@cache
def _release() -> str:
    return version("labgen-ray")


def stored_result(file: Location) -> Any:
    """Of whatever work was last finished there, or None."""
    return _read(file).get("result")


def _read(file: Location) -> dict[str, Any]:
    try:
        return json.loads(file.read())
    except FileNotFoundError, ValueError:
        return {}


@dataclass(frozen=True)
class Receipt:
    file: Location
    stamp: str

    def result(self) -> Any:
        """None unless the same work was finished."""
        stored = _read(self.file)
        return stored["result"] if stored.get("stamp") == self.stamp else None

    def write(self, result: Any) -> None:
        header = {"version": FORMAT_VERSION, "labgen-ray": _release(), "stamp": self.stamp}
        self.file.write(json.dumps({**header, "result": result}).encode())
