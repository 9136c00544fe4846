"""A recording's camera and time, from its path."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from labgen_ray.core.text import legible
from labgen_ray.errors import SettingsError

FRIGATE = "%Y-%m-%d/%H/{camera}/%M.%S"
USUAL_PATTERNS = (
    FRIGATE,
    *(folder + "{camera}.{timestamp}*" for folder in ("New/", "Stored/", "")),  # Blue Iris
    "{camera}/*{timestamp}*",
    "{camera}/%Y/%m/%d/*{timestamp}*",
    "%Y/%m/%d/{camera}_{timestamp}*",
    "{camera}/%Y-%m-%d/%H-%M-%S",  # motionEye
    "{camera}/*",
)
_PARTS, _ORDERED_PARTS = "YmdHMS", "YmdHM"
_NAME = "%Y-%m-%dT%H%M%SZ"
HOUR = 3600
"""Seconds, by which summer time may shift a name."""


def _field(name: str) -> str:
    return rf"(?P<{name}>\d{{{4 if name[-1] == 'Y' else 2}}})"


_DATE_AND_TIME = (
    "[-_.:T ]?".join(map(_field, _PARTS)) + r"(?P<fraction>\.\d+)?(?P<offset>Z|[+-][01]\d:?[0134][05](?!\d))?"
)
_TOKENS = {
    "{camera}": "(?P<camera>[^/]+)",
    "{timestamp}": rf"(?<!\d)(?:{_DATE_AND_TIME}|(?P<unix>\d{{13}}|\d{{10}}(?:\.\d+)?))(?!\d)",
    "*": "[^/]*?",
}


@dataclass(frozen=True)
class Named:
    match: re.Match[str]
    time: float | None
    """Unix time, if the path has one."""
    zone: tzinfo

    @property
    def camera(self) -> str:
        return legible(self.match["camera"])

    @property
    def label(self) -> str:
        """It tells a recording from all others, in whatever folder the recorder keeps it."""
        starts = [self.match.start("camera"), *(start for start, _ in self._fields())]
        return legible(self.match.string[min(starts) :])

    @property
    def has_own_folder(self) -> bool:
        """Whether a camera's files sort together, or else those of a time."""
        return all(self.match.start("camera") < start for start, _ in self._fields())

    def leap(self, since: float, until: float = math.inf) -> str | None:
        """If it is outside that span, a later path up to which all others are too.

        Only the first field that is out is changed, so that no path of another form is passed over.
        """
        if self.time is None or since <= self.time < until:
            return None
        path, is_early = self.match.string, self.time < since
        if unix := self.match.groupdict().get("unix"):
            return path[: self.match.start("unix")] + (
                f"{int(since) - 1:010d}" if is_early else f"{unix[:2]}:"
            )
        bound = datetime.fromtimestamp(since if is_early else until, self.zone)
        is_repeated = bound.utcoffset() != bound.replace(fold=1 - bound.fold).utcoffset()
        if is_repeated or self.match.groupdict().get("offset"):  # which summer time changes
            bound = datetime.fromtimestamp(since - HOUR if is_early else until + HOUR, self.zone)
        settled = 0
        for start, part in self._fields():
            if (rank := _ORDERED_PARTS.find(part)) not in range(settled + 1):
                continue
            wanted = bound.strftime(f"%{part}")
            if (found := path[start : start + len(wanted)]) != wanted:
                # Not the wanted folder's own name, which some servers would take to be behind them.
                beyond = f"{int(wanted) - 1:0{len(wanted)}d}~" if is_early else ":"
                return path[:start] + beyond if (found < wanted) == is_early else None
            settled = max(settled, rank + 1)
        return None

    def _fields(self) -> list[tuple[int, str]]:
        """Where each part of the time begins, in the order of the path."""
        names = (
            name
            for name, text in self.match.groupdict().items()
            if text and name not in ("camera", "fraction", "offset")
        )
        return sorted((self.match.start(name), name.removeprefix("folder_")) for name in names)


class Pattern:
    def __init__(self, text: str, zone: tzinfo) -> None:
        words = re.findall(r"\{\w*\}|%.|.", text)
        fields = sorted(word for word in words if len(word) > 1)
        parts, stamped = [f"%{part}" for part in _PARTS], ["{camera}", "{timestamp}"]
        forms = [["{camera}"], [*parts, "{camera}"], *(parts[:count] + stamped for count in range(5))]
        if fields not in map(sorted, forms):
            raise SettingsError(
                f"dataset.pattern={text} needs {{camera}}, and {{timestamp}}, "
                f"{' '.join(parts)} or no time, once each"
            )
        prefix = "folder_" * ("{timestamp}" in fields)
        tokens = _TOKENS | {word: _field(prefix + word[1]) for word in parts}
        self._regex = re.compile("".join(tokens.get(word, re.escape(word)) for word in words) + r"(?:\.\w+)?")
        self._zone = UTC if re.fullmatch(rf"(.*/)?{re.escape(FRIGATE)}(\.\w+|\.?\*)?", text) else zone

    def read(self, path: str) -> Named | None:
        """None if the path does not fit."""
        if not (match := self._regex.fullmatch(path)) or not match["camera"].strip("."):
            return None
        found = match.groupdict()
        if unix := found.get("unix"):
            return Named(match, float(unix) / (1000 if unix.isdigit() and len(unix) == 13 else 1), self._zone)
        if "Y" not in found:
            return Named(match, None, self._zone)
        text = (
            "{Y}-{m}-{d}T{H}:{M}:{S}".format(**found)
            + (found.get("fraction") or "")
            + (found.get("offset") or "")
        )
        try:
            time = datetime.fromisoformat(text)
            zone = time.tzinfo or self._zone
            return Named(match, time.replace(tzinfo=zone).timestamp(), zone)
        except OverflowError, ValueError:
            return None


def time_name(time: float) -> str:
    """In UTC. It sorts by time, and is a legal file name everywhere."""
    return datetime.fromtimestamp(time, UTC).strftime(_NAME)


def named_time(name: str) -> float:
    return datetime.strptime(name, _NAME).replace(tzinfo=UTC).timestamp()
