"""Bring one camera's pictures and events up to date."""

from collections.abc import Collection, MutableMapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from labgen_ray.cameras.activity import Watching, write_motion
from labgen_ray.cameras.archive import FUTURE
from labgen_ray.cameras.catalogue import Camera, Recording, Schedule, stamp_of
from labgen_ray.cameras.health import Watch
from labgen_ray.cameras.naming import named_time, time_name
from labgen_ray.cameras.periods import BLANK, Made, has_come_back, make_period, shown
from labgen_ray.cameras.state import RECENT, CameraEvent, CameraState, Change, Ledger, Period
from labgen_ray.core.digest import digest
from labgen_ray.core.pictures import THUMBNAIL_PIXELS, VIEW_PIXELS, shrink
from labgen_ray.errors import ArchivedError, MissingError, VideoError
from labgen_ray.methods.base import Method, Workbench
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.receipts import work_stamp
from labgen_ray.tracking.events import counts_by_kind
from labgen_ray.video.images import read_image, write_image
from labgen_ray.video.own_pictures import write_signed

LATEST, KEPT = "latest.png", "kept"
MOST_PENDING, TRIED_AGAIN = 1000, 6
"""Periods with unavailable files: those that are remembered, and those that each run tries."""


@dataclass(frozen=True)
class Status:
    newest_footage: float | None
    newest: Period | None
    latest: str
    """The period that latest.png shows, or nothing."""
    has_previous: bool
    change: Change | None
    events: list[CameraEvent]
    computed: int
    storage_failure: str
    """Of this run. Archived and deleted files are none."""
    again: list[float]
    """The starts of the periods that the next run should list."""
    notes: list[str]


@dataclass(frozen=True)
class Update:
    """What to do for each camera."""

    method: Method
    schedule: Schedule
    output: OutputFolder
    now: float
    redo: bool = False
    accepted: Collection[str] = ()
    motion: Watching | None = None

    def __call__(self, camera: Camera, bench: Workbench) -> Status:
        return _Run(self, camera, bench).status()


def recipe_of(method: Method, schedule: Schedule, motion: Watching | None) -> str:
    return work_stamp(method.stamp(), schedule, motion.stamp() if motion else False)


class _Run:
    """A period's record is written after all else, so an interrupted one is made again."""

    def __init__(self, update: Update, camera: Camera, bench: Workbench) -> None:
        self._update, self._camera, self._bench = update, camera, bench
        self._folder, repeats = update.output.folder_of(camera.name), update.schedule.repeats
        self._state, self._ledger = (
            CameraState.load(self._folder, may_forget=camera.name in update.accepted),
            Ledger(self._folder),
        )
        self._records: MutableMapping[str, Period] = self._ledger if repeats else self._state.recent
        self._pictures = self._folder if repeats else self._folder / RECENT
        self._recipe = recipe_of(update.method, update.schedule, update.motion) + camera.setup.stamp()
        self._watch, self._failure = Watch(self._state.health, self._folder), ""
        self._notes: list[str] = []

    def status(self) -> Status:
        update, state, periods = self._update, self._state, self._update.schedule.periods(self._camera)
        before = state.model_copy(deep=True)
        if not state.health.judged:  # before anything that would show it to be missing
            state.save(self._folder)
        if state.latest > time_name(update.now + FUTURE):
            state.latest, state.has_previous, state.change = "", False, None
        waiting = [name for name, files in periods.items() if update.redo or self._is_stale(name, files)]
        if not state.health.looks and not any(name <= state.latest for name in waiting):
            self._start_from_latest()
        for index, name in enumerate(waiting):
            progress = self._bench.progress.part(index / len(waiting), (index + 1) / len(waiting))
            self._make(name, periods[name], replace(self._bench, progress=progress))
        if periods and self._camera.recordings[-1].start >= (state.newest_footage or 0):
            state.newest_footage, state.newest = (
                self._camera.recordings[-1].start,
                self._records.get(max(periods)),
            )
        if self._camera.name in update.accepted:
            self._watch.accept(state.latest)
            self._start_from_latest()
            state.change = Change(shift_x=0, shift_y=0, changed_area=0, turn=0, zoom=1, blur=0)
        self._restore_latest(periods)
        state.pending = self._next_pending(periods)
        self._watch.shelve(self._ledger)
        if not update.schedule.repeats:
            self._forget_all_but(periods)
        if state != before:
            state.save(self._folder)
        self._watch.tidy()
        return Status(
            state.newest_footage,
            state.newest,
            state.latest,
            state.has_previous,
            state.change,
            [event for event in state.health.events if event.is_sure],
            len(waiting),
            self._failure,
            list(map(named_time, state.pending[:TRIED_AGAIN])),
            self._notes,
        )

    def _is_stale(self, name: str, recordings: Sequence[Recording]) -> bool:
        if (known := self._records.get(name)) is None:
            return True
        schedule = self._update.schedule
        if known.stamp == work_stamp(self._recipe, stamp_of(recordings)):
            return has_come_back(recordings, known.unavailable)
        if not schedule.repeats:  # a camera that has stopped sinks out of the listing
            return schedule.start_of(recordings[-1].start) >= self._camera.since
        # A recorder deletes its oldest files, which must not wear away the picture that was made from them.
        is_nothing_new = known.arrived is None or max(one.arrived for one in recordings) <= known.arrived
        is_own = not known.ends or any(one.label in known.ends for one in recordings)
        return not (len(recordings) < known.files and is_nothing_new and is_own and not known.flaw)

    def _make(self, name: str, recordings: Sequence[Recording], bench: Workbench) -> None:
        state, known = self._state, self._records.get(name)
        made = make_period(self._update.method, self._camera.name, recordings, bench)
        failures = (
            one
            for one in made.sampled.unavailable.values()
            if not isinstance(one, ArchivedError | MissingError)
        )
        self._failure = str(next(failures, self._failure))
        # A period that was good is the best judge of its own update.
        good = [one for one in self._records if one <= name and not self._records[one].flaw]
        earlier_detail = (
            self._records[max(good)].detail if good else state.latest_detail * (name >= state.latest)
        )
        period = made.facts(work_stamp(self._recipe, stamp_of(recordings)), recordings, earlier_detail)
        if (
            period.unavailable
            and known
            and not known.flaw
            and (period.flaw or known.files >= period.files)
            and not known.unavailable
        ):
            # Its picture is from more files than can be had now.
            period = known.model_copy(update={"stamp": period.stamp, "unavailable": period.unavailable})
        else:
            is_own = known and any(one.label in known.ends[1:] for one in recordings)
            if self._update.schedule.repeats and not is_own:
                self._keep_earlier(name, made)
            self._publish(name, period, made)
            if made.background and (motion := self._update.motion) and not period.flaw:
                file = self._folder / f"motion/{name}.csv"
                kinds = write_motion(
                    file, recordings, made.background.picture, motion.settings, self._camera.setup, bench
                )
                period.motion_events = len(kinds)
                period.motion_kinds = counts_by_kind(kinds) if motion.settings.needs_kinds else None
        if period.unavailable and self._update.schedule.repeats and name not in state.pending:
            state.pending.append(name)
        state.save(self._folder)
        self._records[name] = period
        self._watch.tidy()

    def _keep_earlier(self, name: str, made: Made) -> None:
        """A new clock, time zone or schedule can give a stored period's name to other footage."""
        if not (picture := self._pictures / f"{name}.png").exists():
            return
        with suppress(VideoError):
            if made.background and np.array_equal(read_image(picture), made.background.picture):
                return
        stem = f"{KEPT}/{name}_{digest(picture.read())[:8]}"
        for file in filter(Location.exists, (picture, self._folder / f"motion/{name}.csv")):
            (self._folder / f"{stem}{file.suffix}").write(file.read())
        self._notes.append(f"{picture} may have been of other recordings, so it is kept as {stem}.png")

    def _publish(self, name: str, period: Period, made: Made) -> None:
        state, picture = self._state, made.shown
        if picture is not None and not period.flaw and self._watch.seems_covered(name, picture):
            period.flaw = BLANK
        if made.background:
            write_signed(self._pictures / f"{name}.png", made.background.picture)
        if name >= state.health.judged and not (picture is None and (period.unavailable or made.refusal)):
            change = self._watch.judge(name, made, period.flaw)
            state.change = change or state.change
        if period.flaw or name < state.latest:
            return
        if state.latest not in ("", name) and (file := self._pictures / f"{state.latest}.png").exists():
            write_image(self._folder / "views/previous.jpg", shrink(shown(read_image(file)), VIEW_PIXELS))
            state.has_previous = True
        self._show(name, period)

    def _show(self, name: str, period: Period) -> None:
        file = self._pictures / f"{name}.png"
        write_image(self._folder / "views/thumbnail.jpg", shrink(shown(read_image(file)), THUMBNAIL_PIXELS))
        (self._folder / LATEST).write(file.read())
        self._state.latest, self._state.latest_detail = name, period.detail

    def _restore_latest(self, periods: Collection[str]) -> None:
        """If it was deleted, or was of a recording from the future."""
        if self._state.latest and (self._folder / LATEST).exists():
            return
        for name in sorted({*periods, *self._records, self._state.latest} - {""}, reverse=True):
            period = self._records.get(name)
            if (
                period
                and not period.flaw
                and name <= time_name(self._update.now + FUTURE)
                and (self._pictures / f"{name}.png").exists()
            ):
                return self._show(name, period)

    def _start_from_latest(self) -> None:
        if self._state.latest and (file := self._folder / LATEST).exists():
            self._watch.start_from(self._state.latest, shown(read_image(file)))

    def _next_pending(self, listed: Collection[str]) -> list[str]:
        """Those that were just tried go to the back, and those whose files are gone are dropped."""
        pending = self._state.pending
        tried = [name for name in pending if name in listed and self._records[name].unavailable]
        waiting = [name for place, name in enumerate(pending) if name not in listed and place >= TRIED_AGAIN]
        return (waiting + tried)[-MOST_PENDING:]

    def _forget_all_but(self, periods: Collection[str]) -> None:
        recent, present = self._state.recent, time_name(self._update.now + FUTURE)
        good = sorted(name for name, period in recent.items() if not period.flaw and name <= present)
        for name in recent.keys() - {*(periods or recent), *good[-2:]}:
            (self._pictures / f"{name}.png").remove()
            del recent[name]
