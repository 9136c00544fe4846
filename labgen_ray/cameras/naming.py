"""A recording's camera and time, from its path."""

import re
from datetime import UTC, datetime, tzinfo

from labgen_ray.errors import SettingsError

USUAL_PATTERNS = ("%Y-%m-%d/%H/{camera}/%M.%S", "{camera}/*{timestamp}*")
"""Frigate's, and a folder per camera."""
_PARTS = "YmdHMS"
_FIELDS = {f"%{part}": rf"(?P<{part}>\d{{{4 if part == 'Y' else 2}}})" for part in _PARTS}
_DATE_AND_TIME = (
    "[-_.:T ]?".join(_FIELDS.values()) + r"(?P<fraction>\.\d+)?(?P<offset>Z|[+-][01]\d:?[0134][05](?!\d))?"
)
_TOKENS = _FIELDS | {
    "{camera}": "(?P<camera>[^/]+)",
    "{timestamp}": rf"(?<!\d)(?:{_DATE_AND_TIME}|(?P<unix>\d{{13}}|\d{{10}}(?:\.\d+)?))(?!\d)",
    "*": "[^/]*?",
}


def compile_pattern(pattern: str) -> re.Pattern[str]:
    words = re.findall(r"\{\w*\}|%.|.", pattern)
    fields = sorted(word for word in words if len(word) > 1)
    if fields not in (["{camera}", "{timestamp}"], sorted([*_FIELDS, "{camera}"])):
        raise SettingsError(
            f"dataset.pattern={pattern} needs {{camera}}, and {{timestamp}} or {' '.join(_FIELDS)}, once each"
        )
    return re.compile("".join(_TOKENS.get(word, re.escape(word)) for word in words) + r"(?:\.\w+)?")


def read_path(pattern: re.Pattern[str], path: str, zone: tzinfo) -> tuple[str, float] | None:
    """The camera and the Unix time, or None if the path does not fit."""
    if not (match := pattern.fullmatch(path)):
        return None
    found = match.groupdict()
    if unix := found.get("unix"):
        return found["camera"], float(unix) / (1000 if unix.isdigit() and len(unix) == 13 else 1)
    try:
        text = (
            "{Y}-{m}-{d}T{H}:{M}:{S}".format(**found)
            + (found.get("fraction") or "")
            + (found.get("offset") or "")
        )
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return found["camera"], time.replace(tzinfo=time.tzinfo or zone).timestamp()


def time_name(time: float) -> str:
    """In UTC. It sorts by time, and is a legal file name everywhere."""
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H%M%SZ")
