"""The API's keywords, as type checkers and editors see them. None stands for the default.

Their meanings, ranges and defaults are with the settings' declarations, and a test keeps the two in step.
"""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, Literal, TypedDict, cast, get_args, get_type_hints

import numpy as np
from numpy.typing import ArrayLike

from labgen_ray.detection.settings import MotionSettings
from labgen_ray.generation.options import KEYWORDS, keywords_of
from labgen_ray.motion.settings import MotionFiles

type File = str | os.PathLike[str]
type Picture = ArrayLike | File
type Whole = int | np.integer[Any]

DECLARED = {key: one for group in KEYWORDS.values() for key, one in group.items()}
DECLARED |= keywords_of(MotionFiles, MotionSettings)


class ReadingKeywords(TypedDict, total=False):
    start: float | str | None
    end: float | str | None
    step: Whole | None
    fps: float | None
    pick: str | Mapping[str, int | Literal["all"]] | None
    crop: Sequence[Whole] | str | None
    scale: float | None
    accept_truncated: bool | None
    setup: File | None


class _Memory(TypedDict, total=False):
    memory_gb: float | None


class _Samples(TypedDict, total=False):
    n: float | None
    s: Whole | None
    s_short: Whole | None


class _Device(TypedDict, total=False):
    float32: bool | None
    device: str | None


class _Semantics(_Device, total=False):
    score: Literal["cv", "mp"] | None
    priors: File | Mapping[str, float] | None
    segmenter: str | Callable[..., Any] | None
    model: File | Callable[..., Any] | None
    labels: str | Sequence[str] | None


class _OwnMotion(TypedDict, total=False):
    masks: File | None
    detector: str | Callable[..., Any] | None
    options: dict[str, Any] | None


class _People(TypedDict, total=False):
    recogniser: File | None
    moving_only: bool | None


class SweepKeywords(_Semantics, _OwnMotion, ReadingKeywords, _Memory):
    pass


class BackgroundKeywords(_Samples, SweepKeywords, _People, total=False):
    p: Whole | None
    flow: Literal["dis", "farneback"] | None
    flow_threshold: float | None


class OnlineKeywords(_Samples, _Semantics, _Memory, total=False):
    max_age: Whole | None


class MotionKeywords(ReadingKeywords, _Memory, _People, _Device, total=False):
    background: Picture | None
    region: Picture | None
    arenas: Picture | None
    threshold: Whole | None
    min_area: Whole | None
    count: Whole | None
    settle: float | str | None
    kinds: bool | None
    only: str | Sequence[str] | None


class SavingKeywords(MotionKeywords, total=False):
    foreground: File | None
    objects: File | None
    events: File | None
    summary: File | None
    overlay: File | None
    erase: File | None
    matte: File | None


def with_keywords[Function: Callable[..., Any]](function: Function) -> Function:
    """Spells out its `**settings`, in its signature and at `{settings}` in its docstring."""
    bare = inspect.signature(function)
    *named, rest = bare.parameters.values()
    kinds = get_type_hints(*get_args(rest.annotation))
    spelled = [
        inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for key, kind in kinds.items()
    ]
    signature = bare.replace(parameters=[*named, *spelled])

    @wraps(function)
    def bound(*arguments: Any, **given: Any) -> Any:
        signature.bind(*arguments, **given)
        return function(*arguments, **given)

    lines = "\n    ".join(f"{key}: {DECLARED[key].meaning}." for key in kinds)
    bound.__doc__ = (inspect.getdoc(function) or "").replace("{settings}", lines)
    bound.__signature__ = signature  # type: ignore[attr-defined]
    return cast(Function, bound)
