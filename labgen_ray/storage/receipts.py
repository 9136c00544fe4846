"""What is finished, so that a rerun can skip it. A receipt is written last."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from labgen_ray.storage.location import Location

DONE, FORMAT_VERSION = "done.json", 1


def stored_result(file: Location) -> Any:
    """Of whatever work was last finished there, or None."""
    return _read(file).get("result")


def _read(file: Location) -> dict[str, Any]:
    try:
        return json.loads(file.read())
    except (FileNotFoundError, ValueError):
        return {}


@dataclass(frozen=True)
class Receipt:
    file: Location
    stamp: str
    """Of everything that the result depends on."""

    def result(self) -> Any:
        """None unless the same release finished the same work."""
        stored = _read(self.file)
        return stored["result"] if self._header().items() <= stored.items() else None

    def write(self, result: Any) -> None:
        self.file.write(json.dumps({**self._header(), "result": result}).encode())

    def _header(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, "labgen-ray": version("labgen-ray"), "stamp": self.stamp}
