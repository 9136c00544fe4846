"""From a command line, through Hydra, to checked settings and an exit status."""

import argparse
import io
import logging
import math
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import hydra
from botocore.exceptions import BotoCoreError
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import InterpolationResolutionError
from pydantic import field_serializer, model_validator

from labgen_ray.core.environment import environment
from labgen_ray.core.log import logged
from labgen_ray.core.settings import Settings, checked
from labgen_ray.core.text import print_any_name
from labgen_ray.datasets.placement import check_placement
from labgen_ray.datasets.video import Video
from labgen_ray.errors import LabgenError, SettingsError, StorageError, UnreachableError, describe
from labgen_ray.generation.options import KEYWORDS
from labgen_ray.methods import METHODS
from labgen_ray.report.console import say
from labgen_ray.report.page import PAGE_FILES
from labgen_ray.semantics.settings import SEGMENTERS
from labgen_ray.storage.location import Location
from labgen_ray.storage.lock import locked
from labgen_ray.storage.outages import ride_out_outages
from labgen_ray.storage.output import OutputFolder
from labgen_ray.video.reading import Reading

CONF = Path(__file__).resolve().parent.parent / "conf"
"""By path: as a package, a `conf.py` in the user's folder would shadow it."""
PATH_KEYS = {
    "background",
    "combiner",
    "counts",
    "crop",
    "data",
    "dataset.pattern",
    "dataset.root",
    "masks",
    "method.masks",
    "method.priors",
    "output",
    "pick",
    "region",
    "segmenter.model",
    "universal_priors",
}
NAME_LIST_KEYS = {
    "accept",
    "algorithms",
    "compare",
    "dataset.exclude",
    "dataset.include",
    "detectors",
    "exclude",
    "include",
    "require",
    "results",
}
VERBOSE = {"-v", "--verbose"}
SOME_VIDEOS_FAILED, REFUSED, INTERRUPTED = 1, 2, 130


class ReadingSettings(Reading):
    """For the jobs that read videos as the tool does. In Hydra and in run.json, null is the default."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {key: one for key, one in given.items() if one is not None or key not in Reading.model_fields}

    @field_serializer("end")
    def _null_for_infinity(self, end: float) -> float | None:
        return None if math.isinf(end) else end

    def reading(self) -> Reading:
        return Reading(
            **{key: getattr(self, key) for key in Reading.model_fields.keys() & self.model_fields_set}
        )


def run_job[S: Settings](name: str, schema: type[S], job: Callable[[S], bool]) -> None:
    """Run `job`, which says whether all of its videos succeeded."""
    status = 0

    def main(config: DictConfig) -> None:
        nonlocal status
        try:
            if not job(check_settings(config, schema)):
                status = max(status, SOME_VIDEOS_FAILED)
        except LabgenError as error:
            say(f"error: {error}", problem=True)
            status = REFUSED
        except (OSError, BotoCoreError) as error:
            say(f"error: storage failed with {describe(error)}", problem=True)
            status = REFUSED

    print_any_name()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Ray takes it over once it runs
    os.environ.setdefault("HYDRA_MAIN_MODULE", f"jobs.{name}")
    sweeping = bool({"-m", "--multirun"} & set(sys.argv))
    level = logging.DEBUG if VERBOSE & set(sys.argv) else logging.WARNING
    sys.argv[1:] = [for_hydra(word, sweeping=sweeping) for word in sys.argv[1:] if word not in VERBOSE]
    _declare_choices()
    try:
        with (
            TemporaryDirectory() as scratch,
            environment({"LABGEN_HYDRA_SCRATCH": scratch}),
            logged(logging.StreamHandler(), level),
            patch.object(argparse.ArgumentParser, "_check_help"),  # it refuses Hydra 1.3's lazy help text
        ):
            hydra.main(config_path=str(CONF), config_name=name, version_base="1.3")(main)()
    except KeyboardInterrupt:
        status = INTERRUPTED
    sys.exit(status)


def _declare_choices() -> None:
    """`method=` and `segmenter=` need no YAML: their classes hold the settings and the defaults."""
    for group, kinds in (("method", METHODS), ("segmenter", SEGMENTERS)):
        for name, kind in kinds.items():
            defaults = {
                key: None if one.is_required() else one.default for key, one in kind.model_fields.items()
            }
            ConfigStore.instance().store(name, defaults, group)
    ConfigStore.instance().store("reading", dict.fromkeys(KEYWORDS["input"]), package="_global_")
    OmegaConf.register_new_resolver("meanings", _meanings, replace=True)


def _meanings(group: str, prefix: str = "") -> str:
    return "".join(f"{prefix}{key}: {one.meaning}\n" for key, one in KEYWORDS[group].items())


@contextmanager
def open_output(
    settings: Settings,
    location: Location,
    inputs: Sequence[Location],
    videos: Sequence[Video],
    files: Sequence[str],
    parts: Iterable[str] = (),
    recipe: str | None = None,
) -> Iterator[OutputFolder]:
    """For this job alone, until the block ends.

    `files` are the patterns of what it writes there beside the report, as an `Inventory` takes them. `parts`
    are the folders below it that it writes to.
    """
    check_placement(location, inputs, videos, parts)
    with locked(location), logged(logging.StreamHandler(log := io.StringIO()), logging.INFO):
        ride_out_outages()
        output = OutputFolder.at(location)
        with output.inventory(location, ["run.json", "run.log", *PAGE_FILES, *files]).replacing():
            output.marked().record(settings, recipe)
            try:
                yield output
            finally:
                with suppress(StorageError, UnreachableError):  # which would hide why the job stopped
                    (location / "run.log").write_text(log.getvalue())


def output_location(output: str | None, default: str) -> Location:
    """Under `-m`, each run gets a folder in it, named by its number and by the values that vary."""
    location, run = Location.parse(output or f"outputs/{default}"), HydraConfig.get()
    if run.mode != RunMode.MULTIRUN:
        return location
    swept = {
        one.key_or_group
        for one in OverridesParser.create().parse_overrides(_overrides())
        if one.is_sweep_override()
    }
    varying = [text for text in run.overrides.task if text.partition("=")[0].lstrip("+") in swept]
    return location / re.sub(r"[^\w=.,+-]+", "_", "_".join([str(run.job.num), *varying]))[:120]


def _overrides() -> list[str]:
    return [argument for argument in sys.argv[1:] if "=" in argument and not argument.startswith("-")]


def for_hydra(argument: str, *, sweeping: bool = False) -> str:
    """Accept `+dataset=` like `dataset=`, and keep paths and names as typed.

    Unquoted, Hydra would refuse most punctuation and read `2024_01` as the number 202401.
    """
    key, _, value = re.sub(r"^\+(?=dataset=)", "", argument).partition("=")
    if key == "dataset":
        return f"{key}={value}"
    if key in PATH_KEYS and value != "null" and not (sweeping and "," in value):
        return f"{key}={_quoted(value)}"
    if key in NAME_LIST_KEYS and not (sweeping and "],[" in value):
        is_list = value.startswith("[") and value.endswith("]")
        names = re.findall(r"""\s*('[^']*'|"[^"]*"|[^,]+)""", value[1:-1]) if is_list else [value]
        return f"{key}=[{','.join(_quoted(name.strip()) for name in names)}]"
    return argument


def _quoted(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text
    # In Hydra's grammar, backslashes are only special before a quote.
    return "'" + re.sub(r"(\\*)('|$)", lambda end: 2 * end[1] + (end[2] and "\\'"), text) + "'"


def check_settings[S: Settings](config: DictConfig, schema: type[S]) -> S:
    try:
        return checked(schema, OmegaConf.to_container(config, resolve=True))
    except InterpolationResolutionError as error:
        typed = [word for word in sys.argv[1:] if word.startswith(f"{error.full_key}=")]
        literal = typed[-1].replace("'", "").replace("${", "\\${") if typed else "\\${"
        raise SettingsError(
            f"Hydra expands ${{...}}, and cannot here. To keep it as text, type '{literal}'"
        ) from error
