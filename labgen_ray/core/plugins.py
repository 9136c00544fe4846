"""Users' own detectors and segmenters: classes or functions, given as themselves or by name."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from labgen_ray.core.digest import digest
from labgen_ray.core.settings import Text
from labgen_ray.errors import SettingsError, describe

Plugin = Text | Callable[..., Any]


def load_class(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise SettingsError(
            f"cannot import {name}, which should be module.Class or module.function: {describe(error)}"
        ) from error


def resolved(plugin: Plugin) -> Any:
    return load_class(plugin) if isinstance(plugin, str) else plugin


def started(plugin: Plugin, options: Mapping[str, Any]) -> Any:
    """A class is built with the options, and anything else is called with them."""
    if inspect.isclass(found := resolved(plugin)):
        return found(**options)
    return partial(found, **options) if options else found


def plugin_name(plugin: Plugin) -> str:
    return plugin if isinstance(plugin, str) else getattr(plugin, "__qualname__", type(plugin).__qualname__)


def source_stamp(plugin: Plugin) -> str:
    """Changes when the file that defines it does."""
    found = resolved(plugin)
    defined = found if inspect.isclass(found) or inspect.isfunction(found) else type(found)
    return digest(Path(inspect.getfile(defined)).read_bytes())
