"""What a job leaves in its output folder."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields

import pyarrow as pa

from labgen_ray.data.footage import Video
from labgen_ray.data.marker import MARKER, is_output_folder
from labgen_ray.data.storage import Location
from labgen_ray.data.tables import read_table, write_table
from labgen_ray.errors import SettingsError
from labgen_ray.evaluation.metrics import Metrics
from labgen_ray.outcomes import Generated

FORMAT_VERSION = 1
METRICS_SCHEMA = pa.schema(
    [(key, pa.string()) for key in ("dataset", "category", "video")]
    + [(metric.name, pa.float64()) for metric in fields(Metrics)]
    + [("trained_priors", pa.bool_())]
)


def flagged_videos(folder: Location) -> set[str]:
    """The keys of the videos that trained the priors with which these results were made."""
    if not (folder.is_folder() and is_output_folder(folder) and (folder / "metrics.parquet").exists()):
        return set()
    rows = read_table(folder / "metrics.parquet", "metrics", FORMAT_VERSION)[0].to_pylist()
    return {f"{row['category']}/{row['video']}".lstrip("/") for row in rows if row["trained_priors"]}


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

    def write_metrics(self, done: Sequence[tuple[Video, Generated]]) -> None:
        rows = [
            {
                "dataset": video.dataset,
                "category": video.category,
                "video": video.name,
                **asdict(one.metrics),
                "trained_priors": one.trained_priors,
            }
            for video, one in done
            if one.metrics
        ]
        table = pa.Table.from_pylist(rows, METRICS_SCHEMA)
        write_table(self.location / "metrics.parquet", table, "metrics", FORMAT_VERSION)
