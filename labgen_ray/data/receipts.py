"""What is finished, so that a rerun can skip it. A receipt is written last, and only saves time."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from labgen_ray.data.storage import Location

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Receipt:
    file: Location
    stamp: str
    """Of everything that the result depends on."""

    def result(self) -> Any:
        """None unless the same release finished the same work."""
        try:
            stored = json.loads(self.file.read())
        except (FileNotFoundError, ValueError):
            return None
        return stored["result"] if self._header().items() <= stored.items() else None

    def write(self, result: Any) -> None:
        self.file.write(json.dumps({**self._header(), "result": result}).encode())

    def _header(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, "labgen-ray": version("labgen-ray"), "stamp": self.stamp}
