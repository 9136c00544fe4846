"""The names that jobs use in an output folder."""

import re

_RUN_FILES = re.compile(
    r"report\.(html|\w+\.csv)|run\.(json|log)|submission\.zip|(metrics|cameras)\.(parquet|csv|tex)|archive\.json|cameras\.prom|history\.(parquet|csv|tex)",
    re.I,
)
_VIDEO_FILES = re.compile(r"(background(\.previous)?|confidence|latest)\.png|(done|camera)\.json", re.I)


def results_path(key: str) -> str:
    """Below an output folder. A name that one of the job's own files has gets an underscore."""
    parts = enumerate(key.split("/"))
    return "/".join(
        part + "_" * bool((_VIDEO_FILES if i else _RUN_FILES).fullmatch(part)) for i, part in parts
    )
