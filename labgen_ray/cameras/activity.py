"""When something moved before a camera."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate, groupby
from typing import Any

from labgen_ray.cameras.catalogue import Recording
from labgen_ray.cameras.sampling import GAP_SECONDS
from labgen_ray.core.arrays import Image, shape_of
from labgen_ray.detection.detector import Detector
from labgen_ray.detection.kinds import rows_of
from labgen_ray.detection.settings import MotionSettings
from labgen_ray.errors import BadFileError, StorageError, VideoError
from labgen_ray.methods.base import Workbench
from labgen_ray.report.tables import Table
from labgen_ray.semantics.settings import RecogniserSettings
from labgen_ray.semantics.stamps import network_stamp
from labgen_ray.storage.location import Location
from labgen_ray.tracking.events import as_row, events_of
from labgen_ray.video.file import VideoFile
from labgen_ray.video.opening import open_video


@dataclass(frozen=True)
class Watching:
    """How motion is looked for."""

    settings: MotionSettings
    recogniser: RecogniserSettings

    def stamp(self) -> object:
        return (self.settings.only, network_stamp(self.recogniser)) if self.settings.needs_kinds else True


def write_motion(
    file: Location,
    recordings: Sequence[Recording],
    background: Image,
    settings: MotionSettings,
    bench: Workbench,
) -> list[str | None]:
    """It reads every frame of the files that can be read. Returns each event's kind, if it has one."""
    rows = []
    for run in _runs(recordings, background):
        rows += _events_in(run, background, settings, bench)
    if rows:
        file.write(Table("", rows).to_csv().encode())
    else:
        file.remove()
    return [row.get("kind") for row in rows]


def _runs(recordings: Sequence[Recording], background: Image) -> Iterator[list[tuple[Recording, float]]]:
    """Files without a gap between them, each with its duration."""
    run: list[tuple[Recording, float]] = []
    for recording in recordings:
        with suppress(StorageError, VideoError):
            if (video := VideoFile(recording.file)).shape() == shape_of(background):
                if run and recording.start > run[-1][0].start + run[-1][1] + GAP_SECONDS:
                    yield run
                    run = []
                run.append((recording, video.duration()))
    if run:
        yield run


def _events_in(
    run: Sequence[tuple[Recording, float]], background: Image, settings: MotionSettings, bench: Workbench
) -> list[dict[str, Any]]:
    offsets = [0, *accumulate(duration for _, duration in run[:-1])]

    def clock(played: float) -> str:
        index = max(0, bisect_right(offsets, played) - 1)
        time = datetime.fromtimestamp(run[index][0].start + played - offsets[index], UTC)
        return time.isoformat(timespec="milliseconds")

    try:
        video = open_video([recording.file for recording, _ in run])
        detector = Detector(video, settings, {"background": background}, recogniser=bench.recogniser)
        events = events_of(rows_of(detector.moments(bench.tiles, bench.tiles.cores), detector.kinds))
    except BadFileError as error:
        bad = error.file
        parts = groupby(run, lambda one: str(one[0].file) == bad)
        return [
            row
            for is_bad, part in parts
            if not is_bad
            for row in _events_in(list(part), background, settings, bench)
        ]
    except VideoError:
        return []
    return [as_row(one) | {"start": clock(one.start), "end": clock(one.end)} for one in events]
