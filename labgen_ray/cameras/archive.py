"""Finding what is new in an archive of recordings, without listing what is old.

A run lists from a little before the newest file of the run before. It also takes one more step of a slow
round through the whole archive, which finds files that came later still.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel

from labgen_ray.cameras.catalogue import Camera, Recording, Schedule
from labgen_ray.cameras.naming import USUAL_PATTERNS, Named, Pattern
from labgen_ray.core.digest import digest
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.errors import DatasetError, MissingError, SettingsError, StorageError, VideoError
from labgen_ray.storage.location import Location
from labgen_ray.storage.scanning import Listed, Scanner
from labgen_ray.video.demuxer import open_demuxer
from labgen_ray.video.file import is_video
from labgen_ray.video.losses import Losses

BOOKMARKS = "archive.json"
FUTURE = 1800
"""Seconds by which a recorder's clock may be ahead."""
LEAST_STEP, KEPT_SPARE = 3000, 1000
"""Files: of earlier periods that each run looks through, and after which a listing drops old ones."""
COPYING_SECONDS = 3600
"""An archive that is new to us may just have been copied, in any order."""
CLOCK_STEP = 2
"""A bucket gives times to the second."""
UNSET_CLOCK = datetime(2000, 1, 2, tzinfo=UTC).timestamp()


class Sighting(NamedTuple):
    """Of a file."""

    written: float
    """By the storage's clock."""
    start: float
    """By the recorder's."""


class Bookmarks(BaseModel):
    """Without them, a run lists everything."""

    version: Literal[1] = 1
    question: str = ""
    newest: dict[str, float | None] = {}
    """By camera, the time of the newest file that was dealt with."""
    everyone: float | None = None
    """The same for all cameras, where their files sort by time."""
    again: list[float] = []
    """The starts of older periods that the next run lists."""
    cursor: str = ""
    """How far the round has come."""
    arrived_before: float = 0
    """What arrived by then was seen in the previous round."""
    round_began: float = 0
    undated: dict[str, tuple[str, float]] = {}
    """By path, the stamp and the time of a file that had to be opened for it."""
    written_last: dict[str, Sighting] = {}
    """By camera."""


class Archive:
    def __init__(self, root: Location, dataset: DatasetSettings, schedule: Schedule, now: float) -> None:
        self._root, self._dataset, self._schedule, self._now = root, dataset, schedule, now
        try:
            zone = ZoneInfo(dataset.timezone)
        except (OSError, ValueError, ZoneInfoNotFoundError) as error:
            raise SettingsError(
                f"dataset.timezone={dataset.timezone} is no name such as UTC or Europe/Paris"
            ) from error
        self._texts = [dataset.pattern] if dataset.pattern else USUAL_PATTERNS
        self._patterns, self._scanner = [Pattern(text, zone) for text in self._texts], Scanner(root)
        self._marks, self._undated = Bookmarks(), dict[str, tuple[str, float]]()
        self._found: defaultdict[str, dict[str, Recording]] = defaultdict(dict)
        self._future, self._since = Counter[str](), dict[str, float]()
        self._last_arrival = 0.0
        self._extremes: dict[str, tuple[Sighting, Sighting]] = {}
        """By camera, of the files seen: the one written last, and the one dated latest."""
        self.notes: list[str] = []

    def resume(self, output: Location, recipe: str, *, redo: bool = False) -> None:
        """From the bookmarks in that folder, if they are of the same archive and the same work."""
        question = digest((str(self._root), self._dataset.model_dump(exclude={"root", "late"}), recipe))
        with suppress(MissingError, ValueError):  # through `json`, which can hold a path that is not UTF-8
            self._marks = Bookmarks.model_validate(json.loads((output / BOOKMARKS).read()))
        if redo or self._marks.question != question:
            self._marks = Bookmarks(question=question, newest=dict.fromkeys(self._marks.newest))

    def cameras(self) -> list[Camera]:
        """Also those that were known before, and have nothing new."""
        if not self._root.is_folder():
            raise DatasetError(
                f"the recordings were looked for in {self._root}, which does not exist: set dataset.root"
            )
        marks, is_whole = self._marks, self._marks.everyone is None
        listed = self._collect(self._horizon, math.inf, counts=True)
        late = [] if is_whole else list(self._late_periods(max(LEAST_STEP, listed)))
        if self._schedule.repeats and not is_whole:
            marks.again = sorted({*marks.again, *late})
            for since, until in _spans(marks.again, self._schedule.seconds):
                self._collect(lambda named, since=since: since, until)  # type: ignore[misc]
        if is_whole or not marks.cursor:
            seen = min(self._last_arrival, self._now - CLOCK_STEP)
            marks.arrived_before, marks.round_began = (
                seen if is_whole else marks.round_began,
                max(seen, marks.round_began),
            )
        if not (names := sorted({*self._found, *self._future, *marks.newest})):
            example = "".join(f": {note}" for note in self.notes)
            raise DatasetError(
                f"no video in {self._root} fits {' or '.join(self._texts)}{example}. "
                "Set dataset.root or dataset.pattern"
            )
        return [
            Camera(
                name,
                sorted(self._found[name].values(), key=lambda one: (one.start, one.file.path)),
                self._since.get(name, -math.inf),
                self._future[name],
                self._clock_lag(name),
            )
            for name in names
        ]

    def save(
        self,
        output: Location,
        done: Mapping[str, float | None],
        failed: Iterable[str],
        again: Iterable[float],
    ) -> None:
        """`done` has each camera's newest time. What a camera that failed was given is listed again."""
        marks, failed = self._marks, list(failed)
        for name, found in self._found.items():  # also those that are excluded
            times = [one.start for one in found.values() if name not in failed]
            marks.newest[name] = max(times, default=marks.newest.get(name))
        marks.newest |= done
        if not failed:
            marks.everyone = max(filter(None, [marks.everyone, *done.values()]), default=None)
        marks.again, marks.undated = sorted({*again, *(marks.again if failed else ())}), self._undated
        (output / BOOKMARKS).write(json.dumps(marks.model_dump()).encode())

    def _clock_lag(self, camera: str) -> float:
        """Footage that is dated so far back is not listed as new, so nothing else would show it."""
        known = self._marks.written_last
        if camera in self._extremes:
            last, newest = self._extremes[camera]
            if camera not in known and last.written < newest.written + COPYING_SECONDS:
                last = Sighting(last.written, newest.start)
            if camera not in known or last.written > known[camera].written:
                known[camera] = last
        starts = [self._marks.newest.get(camera) or 0, *(one.start for one in self._found[camera].values())]
        lag = max(starts) - known[camera].start if camera in known else 0
        return lag if lag > self._dataset.late else 0

    def _horizon(self, named: Named) -> float:
        is_own = named.has_own_folder or named.time is None
        newest = self._marks.newest.get(named.camera) if is_own else self._marks.everyone
        return -math.inf if newest is None else self._schedule.start_of(newest - self._dataset.late)

    def _named(self, path: str) -> Named | None:
        return next(filter(None, (pattern.read(path) for pattern in self._patterns)), None)

    def _collect(self, since: Callable[[Named], float], until: float, *, counts: bool = False) -> int:
        """Returns how many files it took. The first listing of a run `counts` what it leaves out."""

        def leap(path: str) -> str | None:
            return named.leap(since(named), until) if (named := self._named(path)) else None

        taken, strays, example = 0, 0, ""
        for one in self._scanner.scan(leap):
            if not is_video(one.file):
                continue
            if not (named := self._named(one.path)):
                strays, example = strays + 1, example or one.path
                continue
            with suppress(MissingError):  # the recorder has just deleted it
                start = self._start_of(one, named)
                if start > self._now + FUTURE:
                    self._future[named.camera] += counts
                elif since(named) <= start < until:
                    self._take(named, one, start)
                    taken += 1
            if counts:
                self._since[named.camera] = since(named)
        if strays and counts:
            self.notes.append(f"{strays} video files fit no pattern, such as {example}")
        return taken

    def _take(self, named: Named, one: Listed, start: float) -> None:
        found = self._found[camera := named.camera]
        found[one.path] = Recording(one.file, start, one.stamp, one.arrived, named.label)
        self._last_arrival = max(self._last_arrival, one.arrived)
        if not self._schedule.repeats and len(found) % KEPT_SPARE == 0:  # only the last period is of use
            begin = self._schedule.start_of(max(each.start for each in found.values()))
            self._found[camera] = {path: each for path, each in found.items() if each.start > begin}

    def _late_periods(self, count: int) -> Iterator[float]:
        marks = self._marks
        step = list(islice(self._scanner.scan(after=marks.cursor), count))
        marks.cursor = step[-1].path if len(step) == count else ""
        for one in step:
            if is_video(one.file) and (named := self._named(one.path)):
                with suppress(MissingError):
                    start, self._last_arrival = (
                        self._start_of(one, named),
                        max(self._last_arrival, one.arrived),
                    )
                    if start < self._horizon(named) and one.arrived > max(
                        marks.arrived_before, start + self._dataset.late
                    ):
                        yield self._schedule.start_of(start)

    def _start_of(self, one: Listed, named: Named) -> float:
        start = self._time_inside(one) if named.time is None else named.time
        if max(seen := Sighting(one.modified, start)) <= self._now + FUTURE:
            last, newest = self._extremes.get(named.camera, (seen, seen))
            self._extremes[named.camera] = max(last, seen), max(newest, seen, key=lambda each: each.start)
        return start

    def _time_inside(self, one: Listed) -> float:
        stamp, time = self._undated.get(one.path) or self._marks.undated.get(one.path, ("", 0))
        if stamp != one.stamp:
            try:
                time = _recorded_at(one)
            except VideoError:
                time = one.modified
            except MissingError:
                raise
            except StorageError:
                return one.modified
        self._undated[one.path] = one.stamp, time
        return time


def _recorded_at(one: Listed) -> float:
    """By its container, and else by when it was last written to, which is its end."""
    with open_demuxer(one.file, Losses(True)) as video:
        with suppress(KeyError, ValueError):
            created = datetime.fromisoformat(video.container.metadata["creation_time"])
            if (time := created.replace(tzinfo=created.tzinfo or UTC).timestamp()) > UNSET_CLOCK:
                return time
        return one.modified - video.duration


def _spans(starts: Iterable[float], seconds: float) -> list[tuple[float, float]]:
    """Of periods in order, with neighbours joined."""
    spans: list[tuple[float, float]] = []
    for start in starts:
        spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, start + seconds))
    return spans
