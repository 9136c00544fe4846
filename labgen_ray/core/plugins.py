"""Users' own classes, named in the settings."""

import inspect
import pkgutil
from pathlib import Path
from typing import Any

from labgen_ray.core.digest import digest
from labgen_ray.errors import SettingsError, describe


def load_class(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise SettingsError(
            f"cannot import {name}, which should be module.Class: {describe(error)}"
        ) from error


def source_stamp(name: str) -> str:
    """Changes when the file that defines the class does."""
    return digest(Path(inspect.getfile(load_class(name))).read_bytes())
