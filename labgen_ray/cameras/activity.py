"""When something moved before a camera."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import accumulate, groupby
from typing import Any

from labgen_ray.cameras.catalogue import Camera, Recording
from labgen_ray.cameras.sampling import GAP_SECONDS
from labgen_ray.core.arrays import Image, shape_of
from labgen_ray.detection.detector import Detector
from labgen_ray.detection.settings import MotionSettings
from labgen_ray.errors import BadFileError, SettingsError, StorageError, VideoError
from labgen_ray.methods.base import Workbench
from labgen_ray.report.tables import Table
from labgen_ray.semantics.settings import RecogniserSettings
from labgen_ray.semantics.stamps import network_stamp
from labgen_ray.setups.finding import SetupFinder
from labgen_ray.setups.schema import Setup
from labgen_ray.storage.location import Location
from labgen_ray.tracking.events import as_row, events_of
from labgen_ray.tracking.tracks import Ledger
from labgen_ray.video.file import VideoFile
from labgen_ray.video.opening import open_video

FOR_CLIPS = "start", "end", "fps", "background", "fixes", "corrections"
"""The keys of a setup that mean nothing in a recording without an end."""


@dataclass(frozen=True)
class Watching:
    """How motion is looked for."""

    settings: MotionSettings
    recogniser: RecogniserSettings

    def stamp(self) -> object:
        return (self.settings.only, network_stamp(self.recogniser)) if self.settings.needs_kinds else True


def with_setups(cameras: Sequence[Camera], root: Location) -> list[Camera]:
    """Each has the setup of a folder of its name, which need not exist."""
    finder = SetupFinder()
    cameras = [replace(one, setup=finder.of(root / one.name, is_folder=True)) for one in cameras]
    for camera in cameras:
        if keys := [key for key in FOR_CLIPS if getattr(camera.setup, key)]:
            raise SettingsError(
                f"a camera's setup cannot have {' or '.join(keys)}: see {' and '.join(camera.setup.files)}"
            )
    return cameras


def write_motion(
    file: Location,
    recordings: Sequence[Recording],
    background: Image,
    settings: MotionSettings,
    setup: Setup,
    bench: Workbench,
) -> list[str | None]:
    """It reads every frame of the files that can be read. Returns each event's kind, if it has one."""
    rows = []
    for run in _runs(recordings, background):
        rows += _events_in(run, background, settings, setup, bench)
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
    run: Sequence[tuple[Recording, float]],
    background: Image,
    settings: MotionSettings,
    setup: Setup,
    bench: Workbench,
) -> list[dict[str, Any]]:
    offsets = [0, *accumulate(duration for _, duration in run[:-1])]

    def clock(played: float) -> str:
        index = max(0, bisect_right(offsets, played) - 1)
        time = datetime.fromtimestamp(run[index][0].start + played - offsets[index], UTC)
        return time.isoformat(timespec="milliseconds")

    try:
        video = open_video([recording.file for recording, _ in run], setup=setup)
        detector = Detector(video, settings, {"background": background}, recogniser=bench.recogniser)
        tracks = detector.tracks(detector.moments(bench.tiles, bench.tiles.cores), Ledger())
        events = events_of(tracks, detector.ground.zones)
    except BadFileError as error:
        bad = error.file
        parts = groupby(run, lambda one: str(one[0].file) == bad)
        return [
            row
            for is_bad, part in parts
            if not is_bad
            for row in _events_in(list(part), background, settings, setup, bench)
        ]
    except VideoError:
        return []
    return [as_row(one) | {"start": clock(one.start), "end": clock(one.end)} for one in events]
