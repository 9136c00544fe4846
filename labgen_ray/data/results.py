"""What a job leaves in its output folder."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields

import pyarrow as pa

from labgen_ray.data.footage import Video
from labgen_ray.data.storage import Location
from labgen_ray.data.tables import write_table
from labgen_ray.errors import SettingsError
from labgen_ray.evaluation.metrics import Metrics

FORMAT_VERSION = 1
MARKER = ".labgen-output.json"
METRICS_SCHEMA = pa.schema(
    [(key, pa.string()) for key in ("dataset", "category", "video")]
    + [(metric.name, pa.float64()) for metric in fields(Metrics)]
)


def is_output_folder(folder: Location) -> bool:
    """Results inside a dataset's folder must not be read as footage by the next run."""
    return (folder / MARKER).exists()


@dataclass(frozen=True)
class OutputFolder:
    location: Location

    @classmethod
    def create(cls, location: Location, inputs: Iterable[Location] = ()) -> "OutputFolder":
        """Mark the folder, which also finds out before any work whether it can be written."""
        if location in inputs:
            raise SettingsError(f"output is an input's own folder, {location}: choose another")
        try:
            (location / MARKER).write(json.dumps({"version": FORMAT_VERSION}).encode())
        except OSError as error:
            raise SettingsError(
                f"cannot write to the output folder {location}: {error.strerror or error}"
            ) from error
        return cls(location)

    def shared(self) -> Location:
        """Refuses a machine that does not share the driver's disk, where results would be lost."""
        if not is_output_folder(self.location):
            raise SettingsError(f"a worker cannot see {self.location}: on a cluster, output must be shared")
        return self.location

    def folder_of(self, video: Video) -> Location:
        return self.shared() / video.key

    def write_metrics(self, scores: Sequence[tuple[Video, Metrics]]) -> None:
        rows = [
            {"dataset": video.dataset, "category": video.category, "video": video.name, **asdict(metrics)}
            for video, metrics in scores
        ]
        table = pa.Table.from_pylist(rows, METRICS_SCHEMA)
        write_table(self.location / "metrics.parquet", table, "metrics", FORMAT_VERSION)
