"""The results to compare, and their names."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from labgen_ray.datasets.mask_files import name_results
from labgen_ray.methods import METHODS
from labgen_ray.storage.location import Location
from labgen_ray.storage.marker import is_output_folder
from labgen_ray.storage.output import latest_run
from labgen_ray.video.reading import Reading


def find_sources(places: Sequence[Location]) -> dict[str, Location]:
    """Our own runs are named by their settings, and others' by their paths."""
    by_path = name_results([run for place in places for run in _runs_in(place)])
    settings = {name: _settings_of(place) for name, place in by_path.items()}
    methods = [one["method"] for one in settings.values() if one]
    names = {path: _described(one, methods) if one else path for path, one in settings.items()}
    counts = Counter(names.values())
    return {
        name if counts[name] == 1 or name == path else f"{name} ({path})": by_path[path]
        for path, name in names.items()
    }


def _runs_in(place: Location) -> list[Location]:
    """Those of a multirun, or else the place itself."""
    folders = place.contents()[1] if place.is_folder() and not _settings_of(place) else []
    runs = (
        [folder for folder in folders if _settings_of(folder)] if all(map(is_output_folder, folders)) else []
    )
    return runs or [place]


def _settings_of(place: Location) -> dict[str, Any]:
    """Nothing unless it holds backgrounds from `generate_all`."""
    settings = latest_run(place).get("settings", {}) if place.is_folder() else {}
    return settings if "submission" in settings and "method" in settings else {}


def _described(settings: dict[str, Any], others: Sequence[dict[str, Any]]) -> str:
    """With each setting that is not the default, or in which runs of that method differ."""
    method = settings["method"]
    kind, alike = METHODS.get(method["name"]), [one for one in others if one["name"] == method["name"]]
    defaults = {key: field.default for key, field in kind.model_fields.items()} if kind else {}
    shown = [
        (key, value)
        for key, value in method.items()
        if key != "name" and value is not None
        if value != defaults.get(key, value) or any(one.get(key) != value for one in alike)
    ]
    if kind and kind.needs_network and (segmenter := settings["segmenter"]["name"]) != "dino":
        shown.append(("segmenter", segmenter))
    shown += [
        (key, value)
        for key, field in Reading.model_fields.items()
        if (value := settings.get(key)) not in (None, field.default)
    ]
    words = (f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}" for key, value in shown)
    return " ".join([method["name"], *words])
