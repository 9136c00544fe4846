"""Writes docs/settings.md from the settings' declarations: `python -m tools.settings_page`.

A setting that only jobs have is described by the comment on its line, in conf/ or in its class.
"""

import argparse
import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from labgen_ray.cli.main import make_parser
from labgen_ray.core.settings import Settings
from labgen_ray.detection.settings import MotionSettings
from labgen_ray.generation.options import KEYWORDS, keywords_of
from labgen_ray.methods import METHODS
from labgen_ray.motion.settings import MotionFiles
from labgen_ray.semantics.settings import SEGMENTERS

type Row = tuple[str, ...]

PROJECT = Path(__file__).parents[1]
CONF, PAGE = PROJECT / "conf", PROJECT / "docs/settings.md"
INTRODUCTION = """# Settings

<!-- Do not edit: `python -m tools.settings_page` writes this page. -->

One setting can have three spellings: `--s-short 4` for `labgen`, `s_short=4` in Python, and
`method.s_short=4` for a [job](many-videos.md). A TIME is seconds, M:SS or H:MM:SS. A setting that the chosen
[method](methods.md) does not have is an error, and an unused setting of the network gets a warning. Settings
that only jobs have start at [Every job](#every-job).
"""
DECLARED = {key: one.field for group in KEYWORDS.values() for key, one in group.items()}
DECLARED |= MotionFiles.model_fields | MotionSettings.model_fields
IN_JOBS = {key: key for key in KEYWORDS["input"] | KEYWORDS["people"] | keywords_of(MotionSettings)}
IN_JOBS |= {key: f"method.{key}" for key in KEYWORDS["method"]}
IN_JOBS |= {key: f"segmenter.{key}" for key in KEYWORDS["network"]} | {"segmenter": "segmenter"}


def code(value: object) -> str:
    return "" if value is None or value is False or value in ("", {}) else f"`{value}`"


def table(title: str, header: Row, rows: Iterable[Row]) -> str:
    """The last column is the meaning. Empty columns are left out."""
    escaped = [(*row[:-1], re.sub(r"[<*]", r"\\\g<0>", row[-1])) for row in rows]
    columns = [(name, "---", *cells) for name, *cells in zip(header, *escaped, strict=True) if any(cells)]
    lines = (" | ".join(cell.replace("|", r"\|") for cell in line) for line in zip(*columns, strict=True))
    return f"## {title}\n\n" + "".join(f"| {line} |\n" for line in lines)


def defaults(key: str, kinds: Mapping[str, type[Settings]]) -> str:
    fields = {name: kind.model_fields[key] for name, kind in kinds.items() if key in kind.model_fields}
    values = {name: code(one.default) for name, one in fields.items() if not one.is_required()}
    if len(set(values.values())) == 1:
        return values.popitem()[1]
    return ", ".join(f"{value} ({name})" for name, value in values.items() if value)


def method_meaning(key: str) -> str:
    takers: dict[str | None, list[str]] = {}
    for name, kind in METHODS.items():
        if key in kind.model_fields:
            takers.setdefault(kind.model_fields[key].description, []).append(name)
    return ". ".join(f"{', '.join(names)}: {meaning}" for meaning, names in takers.items())


def tool_row(action: argparse.Action) -> Row:
    key = action.dest
    value = action.metavar or "|".join(action.choices or ())
    flag = code(f"{', '.join(action.option_strings)} {value}".strip())
    if key == "method":
        return flag, code(key), code(key), code(action.default), f"one of {', '.join(METHODS)}"
    if key not in DECLARED:
        return flag, "", "", "", str(action.help)
    default = defaults(key, METHODS) or defaults(key, SEGMENTERS) or code(DECLARED[key].default)
    meaning = method_meaning(key) if key in KEYWORDS["method"] else str(DECLARED[key].description)
    return flag, code(key), code(IN_JOBS.get(key)), default, meaning


def segmenter_rows() -> Iterator[Row]:
    classes = {base for kind in SEGMENTERS.values() for base in kind.__mro__ if issubclass(base, Settings)}
    meanings = dict(re.findall(r"(\w+): .*  # (.*)", "".join(map(inspect.getsource, classes))))
    keys = {key for kind in SEGMENTERS.values() for key in kind.model_fields}
    for key in sorted(keys - {"name", *DECLARED}):
        yield "", "", code(f"segmenter.{key}"), defaults(key, SEGMENTERS), meanings[key]


def job_rows(name: str, prefix: str = "", described: Iterable[str] = ()) -> Iterator[Row]:
    """Every key in conf/`name`.yaml needs a comment, unless it is `described` elsewhere."""
    text, group = (CONF / f"{name}.yaml").read_text(encoding="utf-8").partition("\nhydra:")[0], ""
    for indent, key, value, meaning in re.findall(r"^( *|  - )(\w+):(.*?)(?:  # (.*))?$", text, re.MULTILINE):
        if not value:
            group = f"{key}."
        elif meaning:
            meaning, _, if_null = meaning.partition("; null: ")
            default = if_null.replace("<", "\\<") or code(value.strip().removeprefix("null"))
            yield code(prefix + group * (indent == "  ") + key), default, meaning
        elif "-" not in indent and key not in described:
            raise ValueError(f"{key} in conf/{name}.yaml needs a comment that gives its meaning")


def sections() -> Iterator[str]:
    yield INTRODUCTION
    for group in make_parser()._action_groups:
        rows = [tool_row(one) for one in group._group_actions if one.option_strings]
        rows += segmenter_rows() if group.title == "network" else []
        if rows:
            header = ("Flag", "Python", "Job", "Default", "Meaning")
            yield table(str(group.title).capitalize(), header, rows)
    job = ("Setting", "Default", "Meaning")
    layouts = ", ".join(sorted(file.stem for file in CONF.glob("dataset/*.yaml")))
    shared = [
        ("`dataset`", "", f"one of {layouts}"),
        *job_rows("dataset/folder", "dataset.", ["name"]),
        *job_rows("dataset/cameras", "dataset.", ["name", "root", "include", "exclude"]),
        *job_rows("job"),
    ]
    yield table("Every job", job, shared)
    yield table("Cluster", job, job_rows("cluster/default", "cluster."))
    for name in sorted({file.stem for file in CONF.glob("*.yaml")} - {"job"}):
        yield table(name, job, job_rows(name, described=[*MotionSettings.model_fields, *KEYWORDS["people"]]))


def page() -> str:
    return "\n".join(sections())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
