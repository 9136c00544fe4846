"""A video's pattern counts as Parquet: counted once, and again when its masks or labels change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from labgen_ray.combination.counts import PatternCounts, count_patterns
from labgen_ray.combination.scoring import CountedVideo
from labgen_ray.core.arrays import Array
from labgen_ray.core.digest import digest
from labgen_ray.datasets.masks import Masks, beside_labels
from labgen_ray.datasets.video import Video
from labgen_ray.errors import MaskError
from labgen_ray.storage.location import Location
from labgen_ray.storage.tables import read_table, write_table

KIND, FORMAT_VERSION = "pattern counts", 1


@dataclass(frozen=True)
class StoredCounts:
    """What the driver needs to know of a file of counts."""

    file: Location
    video: CountedVideo
    detected: dict[str, Array]
    """By algorithm, the background and foreground pixels that it calls foreground."""
    stamps: dict[str, str]
    labels_stamp: str
    rebuilt: bool

    def load(self, algorithms: Sequence[str]) -> PatternCounts:
        counts, header = read_counts(self.file)
        if not _is_current(header, self.labels_stamp, self.stamps):
            raise MaskError(f"another job changed {self.file} during this sweep")
        return counts.of([header["algorithms"].index(algorithm) for algorithm in algorithms])


def read_counts(file: Location) -> tuple[PatternCounts, dict[str, Any]]:
    table, header = read_table(file, KIND, FORMAT_VERSION)
    pixels = np.column_stack([table["background"], table["foreground"]])
    return PatternCounts(table["pattern"].to_numpy(), pixels), header


def count_video(video: Video, masks: Sequence[Masks], file: Location) -> StoredCounts:
    """Make sure that `file` holds current counts for at least these masks."""
    labels = video.scored_labels()
    known = next(iter(labels.values())).parent.stamps()
    stamp = digest([(label.name, known[label.name]) for label in labels.values()])
    stamps = {one.algorithm: one.folder.stamp for one in masks}
    if not (current := _read_if_current(file, stamp, stamps)):
        counts, algorithms = count_patterns(beside_labels(masks, labels)), list(stamps)
        columns = {
            "pattern": counts.patterns,
            "background": counts.pixels[:, 0],
            "foreground": counts.pixels[:, 1],
        }
        header = {
            "algorithms": algorithms,
            "stamps": [*stamps.values()],
            "labels": stamp,
            "frames": len(labels),
        }
        write_table(file, pa.table(columns), KIND, FORMAT_VERSION, **header)
    else:
        counts, algorithms = current
    detected = {name: counts.detected(algorithms.index(name)) for name in stamps}
    background, foreground = counts.pixels.sum(axis=0).tolist()
    counted = CountedVideo(video.category, video.name, len(labels), (background, foreground))
    return StoredCounts(file, counted, detected, stamps, stamp, rebuilt=not current)


def _read_if_current(
    file: Location, labels: str, stamps: dict[str, str]
) -> tuple[PatternCounts, list[str]] | None:
    try:
        counts, header = read_counts(file)
    except OSError, pa.ArrowException:
        return None
    return (counts, header["algorithms"]) if _is_current(header, labels, stamps) else None


def _is_current(header: dict[str, Any], labels: str, stamps: dict[str, str]) -> bool:
    stored = dict(zip(header["algorithms"], header["stamps"], strict=True))
    return header["labels"] == labels and stamps.items() <= stored.items()
