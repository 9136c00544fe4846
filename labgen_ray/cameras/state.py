"""What is known of one camera between runs: camera.json, and a file of periods for each month."""

import json
import logging
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel

from labgen_ray.errors import DatasetError, MissingError
from labgen_ray.storage.location import Location

_log = logging.getLogger(__name__)

STATE, RECENT = "camera.json", "recent"
MONTH = len("2026-07")
MOST_RECENT = 3
"""Periods that a camera without `every` had in version 1."""

type Box = tuple[int, int, int, int]
Kind = Literal[
    "no readable footage", "covered", "frozen", "moved", "out of focus", "new resolution", "changed"
]


class Period(BaseModel):
    stamp: str
    files: int
    skipped: int
    """Files that were read, and are bad."""
    flaw: str = ""
    """Why its picture is not fit to be latest.png."""
    detail: float = 0
    low_confidence: float | None = None
    unavailable: list[str] = []
    """The names of files that the storage did not give. They are asked for again."""
    arrived: float | None = None
    """Of the latest of its files."""
    motion_events: int | None = None
    motion_kinds: dict[str, int] | None = None
    """Those events by their kind, if kinds were asked for."""
    ends: list[str] = []
    """The labels of its first and its last recording."""
    overlapping: int = 0
    """Sampled files in which the next one begins."""


class Change(BaseModel):
    """Of the latest picture against the reference view."""

    shift_x: float | None = None
    shift_y: float | None = None
    """In pixels, how far the centre of the scene moved right and down."""
    changed_area: float | None = None
    turn: float | None = None
    """In degrees, clockwise."""
    zoom: float | None = None
    blur: float | None = None
    """In pixels, what was added to that of the reference."""


class Look(BaseModel):
    """The reference view in one lighting. Its picture is `looks/<period>.png`."""

    period: str
    is_colour: bool
    light: list[float]
    """The logarithm of its brightness, on a coarse grid."""
    blur: float
    pose: list[float]
    """The 3×3 matrix from the first look to this one."""


class CameraEvent(BaseModel):
    kind: Kind
    began: str
    """The first period that shows it."""
    number: int
    """Among those that began then."""
    detail: str = ""
    ended: str = ""
    outcome: str = ""
    box: Box | None = None
    clear: str = ""
    """Of a change, the last period in which that place was as before. Later looks may show the change."""
    modes: list[str] = []
    """Of colour and night, those in which a change has been seen."""
    is_sure: bool = True
    """Not yet, of a change that may be a shadow."""
    has_pictures: bool = False

    @property
    def folder(self) -> str:
        return f"events/{self.began}_{self.number}"


class Health(BaseModel):
    judged: str = ""
    """The latest period that was."""
    was_live: bool = False
    """Whether its frames have ever differed."""
    shape: tuple[int, int] | None = None
    looks: list[Look] = []
    pose: list[float] = [1, 0, 0, 0, 1, 0, 0, 0, 1]
    """As last measured."""
    last_in: dict[str, list[str]] = {}
    """By colour or night mode, the two latest periods in it."""
    events: list[CameraEvent] = []


class CameraState(BaseModel):
    version: Literal[2] = 2
    recent: dict[str, Period] = {}
    """The periods of `last`. Those of `every` are in a `Ledger`."""
    newest_footage: float | None = None
    newest: Period | None = None
    latest: str = ""
    """The period that latest.png shows."""
    latest_detail: float = 0
    has_previous: bool = False
    pending: list[str] = []
    """Periods with unavailable files, in the order in which they are tried again."""
    change: Change | None = None
    health: Health = Health()

    @classmethod
    def load(cls, folder: Location, *, may_forget: bool = False) -> CameraState:
        """Starting afresh would end all its alerts without a word, so that needs `may_forget`."""
        state = _read(cls, file := folder / STATE, folder)
        if not (state or may_forget) and any(
            one.exists() for one in (file, folder / "looks", folder / "events")
        ):
            raise DatasetError(
                f"{file} and its spare copy are damaged or missing. Restore it, or run once with "
                f"accept=[{folder.name}], which keeps the pictures but forgets the alerts and their history"
            )
        return state or cls()

    def save(self, folder: Location) -> None:
        _write(self, folder / STATE)


class _Month(BaseModel):
    version: Literal[1] = 1
    periods: dict[str, Period] = {}
    events: list[CameraEvent] = []
    """Those that camera.json has no more room for."""


class Ledger(MutableMapping[str, Period]):
    """Periods by name, written at once. It reads, and iterates over, only the months that were asked for."""

    def __init__(self, folder: Location) -> None:
        self._folder, self._months = folder, dict[str, _Month]()

    def __getitem__(self, name: str) -> Period:
        return self._month(name).periods[name]

    def __setitem__(self, name: str, period: Period) -> None:
        self.add({name: period})

    def __delitem__(self, name: str) -> None:
        del self._month(name).periods[name]
        self._save(name)

    def __iter__(self) -> Iterator[str]:
        return (name for month in list(self._months.values()) for name in month.periods)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def add(self, periods: dict[str, Period]) -> None:
        for name, period in periods.items():
            self._month(name).periods[name] = period
        for month in {name[:MONTH] for name in periods}:
            self._save(month)

    def shelve(self, event: CameraEvent) -> None:
        if event not in (events := self._month(event.began).events):
            events.append(event)
        self._save(event.began)

    def _file(self, name: str) -> Location:
        return self._folder / f"periods/{name[:MONTH]}.json"

    def _month(self, name: str) -> _Month:
        if name[:MONTH] not in self._months:
            self._months[name[:MONTH]] = _read(_Month, self._file(name), self._folder) or _Month()
        return self._months[name[:MONTH]]

    def _save(self, name: str) -> None:
        _write(self._month(name), self._file(name))


def _spare_of(file: Location) -> Location:
    return file.parent / f".spare.{file.name}"


def _write(record: BaseModel, file: Location) -> None:
    """Twice, since nothing could make it again."""
    for copy in (_spare_of(file), file):
        copy.write(record.model_dump_json().encode())


def _read[Model: BaseModel](kind: type[Model], file: Location, folder: Location) -> Model | None:
    """One that is damaged or missing is put back from its spare copy."""
    for copy in (file, _spare_of(file)):
        with suppress(KeyError, MissingError, TypeError, ValueError):
            stored = json.loads(content := copy.read())
            if stored["version"] > kind.model_fields["version"].default:
                raise DatasetError(f"{copy} is from a newer release of labgen-ray: use that one")
            is_old = kind is CameraState and stored["version"] == 1
            record = kind.model_validate(_from_version_1(stored, folder) if is_old else stored)
            if copy != file:
                _log.warning("%s was damaged or missing, and is put back from its spare copy", file)
                file.write(content)
            return record
    return None


def _from_version_1(stored: dict[str, Any], folder: Location) -> CameraState:
    """It held all periods itself. They are written to their months first, so an interruption loses none."""
    periods = {name: Period(**one) for name, one in stored["periods"].items()}
    few = periods if len(periods) <= MOST_RECENT else {}
    recent = {name: one for name, one in few.items() if (folder / f"{RECENT}/{name}.png").exists()}
    Ledger(folder).add({name: one for name, one in periods.items() if name not in recent})
    latest = stored["latest"]
    return CameraState(
        recent=recent,
        newest=periods[max(periods)] if periods else None,
        latest=latest,
        latest_detail=periods[latest].detail if latest in periods else 0,
        has_previous=bool(stored["change"] or stored["resized"]),
        change=stored["change"],
    )
