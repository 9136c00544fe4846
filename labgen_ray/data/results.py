"""What a job leaves in its output folder."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from importlib.metadata import version
from platform import python_version
from uuid import uuid4

import pyarrow as pa

from labgen_ray.data.footage import Video
from labgen_ray.data.marker import MARKER, is_output_folder
from labgen_ray.data.storage import Location
from labgen_ray.data.tables import read_table, write_table
from labgen_ray.errors import SettingsError
from labgen_ray.evaluation.metrics import Metrics
from labgen_ray.settings import Settings

FORMAT_VERSION = 1
RECORDED_PACKAGES = (
    "labgen-ray",
    "av",
    "numba",
    "numpy",
    "opencv-python-headless",
    "ray",
    "torch",
    "transformers",
)
METRICS_SCHEMA = pa.schema(
    [(key, pa.string()) for key in ("dataset", "category", "video")]
    + [(metric.name, pa.float64()) for metric in fields(Metrics)]
    + [("trained_priors", pa.bool_())]
)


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


def flagged_videos(folder: Location) -> set[str]:
    """The keys of the videos that trained the priors with which these results were made."""
    if not (folder.is_folder() and is_output_folder(folder) and (folder / "metrics.parquet").exists()):
        return set()
    rows = read_table(folder / "metrics.parquet", "metrics", FORMAT_VERSION)[0].to_pylist()
    return {f"{row['category']}/{row['video']}".lstrip("/") for row in rows if row["trained_priors"]}


@dataclass(frozen=True)
class OutputFolder:
    location: Location
    marker: bytes
    """With a random name, which tells it from a folder at the same path on another machine."""

    @classmethod
    def create(cls, location: Location, inputs: Iterable[Location] = ()) -> "OutputFolder":
        """Mark the folder, which also finds out before any work whether it can be written."""
        if location in inputs:
            raise SettingsError(f"output is an input's own folder, {location}: choose another")
        try:
            marker = (
                _marker_of(location) or json.dumps({"version": FORMAT_VERSION, "id": uuid4().hex}).encode()
            )
            (location / MARKER).write(marker)
        except OSError as error:
            raise SettingsError(
                f"cannot write to the output folder {location}: {error.strerror or error}"
            ) from error
        return cls(location, marker)

    def record(self, settings: Settings) -> None:
        """Write what makes these results, without the secrets that a URL can carry."""
        versions = {"python": python_version()} | {name: version(name) for name in RECORDED_PACKAGES}
        run = {
            "version": FORMAT_VERSION,
            "settings": _without_secrets(settings.model_dump()),
            "versions": versions,
        }
        (self.location / "run.json").write(json.dumps(run, indent=2).encode())

    def shared(self) -> Location:
        """Refuses a machine that does not share the driver's disk, where results would be lost."""
        if self.location.is_local and _marker_of(self.location) != self.marker:
            raise SettingsError(
                f"a worker cannot see {self.location}: on a cluster, output must be shared, or s3://"
            )
        return self.location

    def folder_of(self, video: Video) -> Location:
        return self.shared() / video.key

    def write_metrics(self, scored: Iterable[tuple[Video, Metrics, bool]]) -> None:
        """Each video with its metrics, and whether it trained the priors."""
        rows = [
            {
                "dataset": video.dataset,
                "category": video.category,
                "video": video.name,
                **asdict(metrics),
                "trained_priors": trained_priors,
            }
            for video, metrics, trained_priors in scored
        ]
        table = pa.Table.from_pylist(rows, METRICS_SCHEMA)
        write_table(self.location / "metrics.parquet", table, "metrics", FORMAT_VERSION)
