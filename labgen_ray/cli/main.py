"""The `labgen` command line. It imports no kernel until the arguments are parsed."""

import argparse
import gc
import json
import logging
import os
import re
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from labgen_ray.core.log import logged
from labgen_ray.core.text import legible, print_any_name
from labgen_ray.detection.settings import MotionSettings
from labgen_ray.errors import LabgenError
from labgen_ray.generation.options import KEYWORDS, keywords_of
from labgen_ray.methods import METHODS
from labgen_ray.motion.settings import MotionFiles

REFUSED, INTERRUPTED = 2, 130
ALIASES = {"memory_gb": ["--memory"]}


def box(text: str) -> tuple[int, ...]:
    left, top, width, height = map(int, text.split(","))
    return left, top, width, height


def take(text: str) -> tuple[tuple[int, ...], str]:
    where, _, frame = text.partition("@")
    try:
        return box(where if frame else ""), frame
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"give X,Y,W,H@FRAME, such as 700,500,200,260@7, not {text}"
        ) from None


def remove(text: str) -> tuple[tuple[int, ...] | str, None]:
    if not re.fullmatch(r"[-\d\s.]*,[-\d\s.,]*", text):
        return text, None
    try:
        return box(text), None
    except ValueError:
        raise argparse.ArgumentTypeError(f"a box is four whole numbers, X,Y,W,H, not {text}") from None


def number(text: str) -> float:
    return int(text) if text.lstrip("+-").isdecimal() else float(text)


def _kind_of_flag(field: FieldInfo) -> dict[str, Any]:
    if field.annotation is bool:
        return {"action": "store_true", "default": None}
    if get_origin(field.annotation) is Literal:
        return {"choices": get_args(field.annotation)}
    by_placeholder: dict[str | None, Any] = {"TIME": str, "X,Y,W,H": str, "JSON": json.loads}
    parse = by_placeholder.get(field.title, number if _holds_numbers(field.annotation) else str)
    return {"type": parse, "metavar": field.title}


def _holds_numbers(kind: Any) -> bool:
    return kind in (int, float) or (get_origin(kind) is not dict and any(map(_holds_numbers, get_args(kind))))


class _Version(argparse.Action):
    """argparse's own would look the release up for every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"labgen {version('labgen-ray')}")
        parser.exit()


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "labgen",
        usage="labgen VIDEO... [-o FILE] [options]",
        description="Get the empty scene out of a fixed camera's video, and what moved in it. "
        "A TIME is seconds, M:SS or H:MM:SS.",
    )
    parser.add_argument(
        "videos",
        metavar="VIDEO",
        nargs="+",
        help="a folder of frames, several pictures, or files that make one video; by path or URL",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="the empty scene; default: background.png, or .tif where PNG cannot hold it",
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="show the release"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    parser.add_argument("-v", "--verbose", action="store_true", help="say what is done, and trace errors")
    for title, keywords in (KEYWORDS | {"what moved": keywords_of(MotionFiles, MotionSettings)}).items():
        add = parser.add_argument_group(title).add_argument
        if title == "method":
            about = (f"{name}: {str(kind.__doc__).splitlines()[0]}" for name, kind in METHODS.items())
            add(
                "--method",
                choices=METHODS,
                default="auto",
                metavar="NAME",
                help=f"default: auto. {' '.join(about)}",
            )
        for key, keyword in keywords.items():
            flag = f"--{key.replace('_', '-')}" if key[1:] else f"-{key}"
            add(
                flag,
                *ALIASES.get(key, ()),
                help=keyword.meaning.replace("%", "%%"),
                **_kind_of_flag(keyword.field),
            )

    add = parser.add_argument_group(
        "fixes by hand, in the order given, and in the result's pixels"
    ).add_argument
    fix: dict[str, Any] = {"action": "append", "dest": "fixes", "default": []}
    add(
        "--take",
        type=take,
        metavar="X,Y,W,H@FRAME",
        help="take a region from a frame: by number, by a time such as 12.5s, or by a photograph's name",
        **fix,
    )
    add(
        "--remove",
        type=remove,
        metavar="X,Y,W,H|MASK|people",
        help="take out what is in this box, what is white in this picture, or everyone",
        **fix,
    )
    add(
        "--candidates",
        metavar="FILE",
        help="for auto: a contact sheet of each doubtful region's alternatives",
    )

    add = parser.add_argument_group("more output").add_argument
    add(
        "--confidence",
        metavar="FILE",
        help="for auto: a picture that is dark where the result may not be the scene",
    )
    add(
        "--layers", metavar="DIR", help="the aligned photographs for an editor, opaque where they were chosen"
    )
    add("--online", metavar="VIDEO", help="for labgen_p and semantic: the background as it evolves")
    add("--panels", action="store_true", help="show it beside the input, the motion map and the window sums")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parsed = vars(make_parser().parse_args(arguments))
    verbose = parsed.pop("verbose")
    try:
        from labgen_ray.cli.command import run

        with logged(logging.StreamHandler(), logging.DEBUG if verbose else logging.WARNING):
            run(**parsed)
    except (LabgenError, OSError) as error:
        if verbose:
            traceback.print_exc()
        print(legible(f"labgen: error: {error}"), file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def run_and_exit() -> None:
    # Importing numba makes so many objects that collecting them would take a fifth of a short run.
    gc.set_threshold(100_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our matrices are small
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished files are removed
    print_any_name()
    status = main()
    if "triton" not in sys.modules:  # part of torch for CUDA, which would report frozen objects as leaks
        gc.freeze()
    sys.exit(status)
