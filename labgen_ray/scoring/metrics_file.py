"""metrics.parquet: the scores of the pictures in an output folder, whichever run made them."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from typing import Any

import pyarrow as pa

from labgen_ray.datasets.video import Video
from labgen_ray.scoring.metrics import Metrics
from labgen_ray.storage.location import Location, for_each, natural_key
from labgen_ray.storage.marker import is_output_folder
from labgen_ray.storage.names import results_path
from labgen_ray.storage.receipts import DONE, stored_result
from labgen_ray.storage.tables import read_table, write_table

NAME, KIND, FORMAT_VERSION = "metrics.parquet", "metrics", 1
SCHEMA = pa.schema(
    [(key, pa.string()) for key in ("dataset", "category", "video")]
    + [(metric.name, pa.float64()) for metric in fields(Metrics)]
    + [("trained_priors", pa.bool_()), ("method", pa.string())]
)


def flagged_videos(folder: Location) -> set[str]:
    """The keys of the videos that trained the priors with which these results were made."""
    if not (folder.is_folder() and is_output_folder(folder)):
        return set()
    return {_key(row) for row in _rows(folder) if row["trained_priors"]}


def update_metrics(
    folder: Location, method: str, tried: Sequence[Video], scored: Iterable[tuple[Video, Metrics, bool]]
) -> None:
    """`scored` has each video with its metrics, and whether it trained the priors."""
    rows: list[dict[str, Any]] = [
        {"dataset": video.dataset, "category": video.category, "video": video.name}
        | {**asdict(metrics), "trained_priors": trained_priors, "method": method}
        for video, metrics, trained_priors in scored
    ]
    keys = {video.key for video in tried}
    others = [row for row in _rows(folder) if _key(row) not in keys]
    # By their receipts: a run that was interrupted may have changed their pictures, and not this table.
    results = for_each(stored_result, [folder / results_path(_key(row)) / DONE for row in others])
    kept = [
        row | result["metrics"] | {key: result.get(key) for key in ("trained_priors", "method")}
        for row, result in zip(others, results, strict=True)
        if result and result["metrics"]
    ]
    rows = sorted(rows + kept, key=lambda row: (natural_key(row["category"]), natural_key(row["video"])))
    write_table(folder / NAME, pa.Table.from_pylist(rows, SCHEMA), KIND, FORMAT_VERSION)


def _rows(folder: Location) -> list[dict[str, Any]]:
    try:
        return read_table(folder / NAME, KIND, FORMAT_VERSION)[0].to_pylist()
    except FileNotFoundError, pa.ArrowException:
        return []


def _key(row: dict[str, Any]) -> str:
    return f"{row['category']}/{row['video']}".lstrip("/")
