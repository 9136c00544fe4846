"""Group the files below a root into cameras, and a camera's files into periods."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from labgen_ray.cameras.naming import USUAL_PATTERNS, compile_pattern, read_path, time_name
from labgen_ray.core.digest import digest
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.errors import DatasetError, SettingsError
from labgen_ray.storage.location import Location
from labgen_ray.video.file import is_video


@dataclass(frozen=True)
class Recording:
    file: Location
    start: float
    stamp: str


@dataclass(frozen=True)
class Camera:
    name: str
    recordings: Sequence[Recording]
    """By time."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, str(self)

    def __str__(self) -> str:
        return f"cameras/{self.name}"

    def stamp(self) -> str:
        return digest([(one.file.name, one.start, one.stamp) for one in self.recordings])


@dataclass(frozen=True)
class Schedule:
    seconds: int
    repeats: bool
    """A picture for every such period, not only for the last."""

    def periods(self, camera: Camera) -> dict[str, Camera]:
        """By name, the oldest first. A file belongs to the period in which it starts."""
        if self.repeats:
            groups = groupby(camera.recordings, lambda one: one.start // self.seconds * self.seconds)
            return {time_name(start): Camera(camera.name, list(group)) for start, group in groups}
        newest = camera.recordings[-1].start
        return {
            time_name(newest): Camera(
                camera.name, [one for one in camera.recordings if one.start > newest - self.seconds]
            )
        }


def find_cameras(root: Location, dataset: DatasetSettings) -> tuple[list[Camera], list[str]]:
    """The cameras, and the video files that fit no pattern."""
    texts = [dataset.pattern] if dataset.pattern else USUAL_PATTERNS
    patterns = list(map(compile_pattern, texts))
    try:
        zone = ZoneInfo(dataset.timezone)
    except (OSError, ValueError, ZoneInfoNotFoundError) as error:
        raise SettingsError(
            f"dataset.timezone={dataset.timezone} is no name such as UTC or Europe/Paris"
        ) from error
    cameras: dict[str, list[Recording]] = {}
    strays = []
    for path, stamp in root.walk().items():
        if is_video(root / path):
            found = next(filter(None, (read_path(pattern, path, zone) for pattern in patterns)), None)
            if found and found[0].strip("."):
                cameras.setdefault(found[0], []).append(Recording(root / path, found[1], stamp))
            else:
                strays.append(path)
    if not cameras:
        example = f"; it has {strays[0]}" if strays else ""
        raise DatasetError(
            f"no video in {root} fits {' or '.join(texts)}{example}. Set dataset.root or dataset.pattern"
        )
    by_time = {
        name: sorted(files, key=lambda one: (one.start, one.file.path)) for name, files in cameras.items()
    }
    return [Camera(name, by_time[name]) for name in sorted(cameras)], strays
