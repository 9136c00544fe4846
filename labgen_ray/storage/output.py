"""What a job leaves in its output folder."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from platform import python_version
from typing import Any
from uuid import uuid4

import cv2

from labgen_ray.core.settings import Settings
from labgen_ray.errors import SettingsError
from labgen_ray.storage.inventory import Inventory
from labgen_ray.storage.location import Location
from labgen_ray.storage.marker import MARKER, is_output_folder
from labgen_ray.storage.names import results_path

FORMAT_VERSION, LAYOUT_VERSION = 1, 2
"""Of run.json, and of the folder. Layout 1 had no inventories."""
RECORDED_PACKAGES = ("labgen-ray", "av", "numba", "numpy", "ray", "torch", "transformers")


def _versions() -> dict[str, str]:
    found = {"python": python_version(), "opencv": cv2.__version__}  # which has four distributions
    for name in RECORDED_PACKAGES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def _without_secrets(value: object) -> object:
    """Also spells out infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {
            key: "…" if re.search("secret|token|password", str(key), re.I) else _without_secrets(item)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_without_secrets(item) for item in value]
    if isinstance(value, str) and "://" in value:
        return re.sub(r"(?<=://)[^/]*@|\?.*", "", value)
    return "inf" if value == float("inf") else value


def _marker_of(folder: Location) -> bytes | None:
    return (folder / MARKER).read() if is_output_folder(folder) else None


def latest_run(folder: Location) -> dict[str, Any]:
    """Nothing for a folder that no job of ours wrote."""
    if not (is_output_folder(folder) and (folder / "run.json").exists()):
        return {}
    return json.loads((folder / "run.json").read())


@dataclass(frozen=True)
class OutputFolder:
    location: Location
    marker: bytes
    """With a random name, which tells it from a folder at the same path on another machine."""

    @classmethod
    def at(cls, location: Location) -> OutputFolder:
        marker = _marker_of(location) or json.dumps({"version": LAYOUT_VERSION, "id": uuid4().hex}).encode()
        return cls(location, marker)

    @classmethod
    def create(cls, location: Location) -> OutputFolder:
        return cls.at(location).marked()

    def marked(self) -> OutputFolder:
        """That also finds out before any work whether it can be written."""
        (self.location / MARKER).write(self.marker)
        return self

    def inventory(self, folder: Location, patterns: Sequence[str]) -> Inventory:
        """Of this folder, or of one below it."""
        return Inventory(folder, patterns, is_inherited=self.marker.startswith(b'{"version": 1,'))

    def record(self, settings: Settings, recipe: str | None = None) -> None:
        """Write what makes these results, without the secrets that a URL can carry."""
        run = {
            "version": FORMAT_VERSION,
            "settings": _without_secrets(settings.model_dump()),
            "versions": _versions(),
        } | ({"recipe": recipe} if recipe else {})
        (self.location / "run.json").write(json.dumps(run, indent=2).encode())

    def shared(self) -> Location:
        """Refuses a machine that does not share the driver's disk, where results would be lost."""
        if self.location.is_local and _marker_of(self.location) != self.marker:
            raise SettingsError(
                f"a worker cannot see {self.location}: on a cluster, output must be shared, or s3://"
            )
        return self.location

    def folder_of(self, key: str) -> Location:
        return self.shared() / results_path(key)
