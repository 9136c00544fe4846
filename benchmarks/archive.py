"""What a rerun's listing costs with a million old recordings, against ten thousand.

The bucket is a sorted list behind s3fs's call, so the times are our own share, without the server's.
"""

import time
import tracemalloc
from bisect import bisect_right
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

from fsspec import AbstractFileSystem

from benchmarks.measuring import Inputs, Row, cost, side_by_side
from labgen_ray.cameras.archive import Archive
from labgen_ray.cameras.catalogue import Schedule
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.storage.location import Location

NOW, CAMERAS, FILE_SECONDS, RECENT_HOURS = 1_790_000_000 // 3600 * 3600, 4, 10, 4
FORMS = {"Frigate's folders": "%Y-%m-%d/%H/{}/%M.%S.mp4", "a folder per camera": "{}/%Y%m%d_%H%M%S.mp4"}
HOURLY, DATASET = Schedule(3600, repeats=True), DatasetSettings(name="cameras")


class Bucket(AbstractFileSystem):  # type: ignore[misc]
    protocol, cachable = "s3", False

    def __init__(self, form: str, old: int) -> None:
        super().__init__()
        times = range(NOW - RECENT_HOURS * 3600 - old // CAMERAS * FILE_SECONDS, NOW, FILE_SECONDS)
        names = ((time.strftime(form, time.gmtime(start)), start) for start in times)
        self._objects = sorted(
            (name.format(camera), start) for name, start in names for camera in range(CAMERAS)
        )
        self.requests = 0

    def call_s3(self, _: str, *, MaxKeys: int, StartAfter: str = "", **__: str) -> dict[str, Any]:
        self.requests += 1
        first = bisect_right(self._objects, StartAfter, key=lambda one: one[0])
        page = [
            {
                "Key": key,
                "Size": 1,
                "ETag": "",
                "LastModified": datetime.fromtimestamp(start + FILE_SECONDS, UTC),
            }
            for key, start in self._objects[first : first + MaxKeys]
        ]
        return {"Contents": page, "IsTruncated": first + MaxKeys < len(self._objects)}


def _rerun(bucket: Bucket, output: Location, *, is_first: bool = False) -> None:
    archive = Archive(Location(bucket, "videos"), DATASET, HOURLY, NOW)
    archive.resume(output, "")
    if is_first:  # as if all up to an hour ago were done
        archive.save(output, dict.fromkeys(map(str, range(CAMERAS)), NOW - 3600), [], [])
    else:
        archive.cameras()


def measure(inputs: Inputs) -> Iterator[Row]:
    for name, form in FORMS.items():
        with TemporaryDirectory() as scratch:
            output, buckets = Location.parse(scratch), [Bucket(form, old) for old in (1_000_000, 10_000)]
            _rerun(buckets[0], output, is_first=True)
            peaks = []
            for bucket in buckets:
                tracemalloc.start()
                _rerun(bucket, output)
                peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
                tracemalloc.stop()
            title = f"A rerun's listing with 1,000,000 old objects, against 10,000, in {name}"
            yield cost(title, *(bucket.requests for bucket in buckets), at_most=1.5, unit="requests")
            seconds = side_by_side(*(partial(_rerun, bucket, output) for bucket in buckets), runs=5)
            yield cost("The same: time", *seconds, at_most=1.5)
            yield cost("The same: memory", *peaks, at_most=1.5, unit="MB")
