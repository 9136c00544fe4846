"""What users can set, with its ranges. An instance is valid."""

import math
import os
import re
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)

from labgen_ray.errors import SettingsError

MAX_S = 65535
"""The median counts its ranks in 16 bits."""
MAX_COUNT = 10**9


def _window_divisor(value: Any) -> float:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and (value == math.inf or (1 <= value <= MAX_COUNT and value == int(value)))):
        raise ValueError(f"N must be a whole number from 1 to {MAX_COUNT:,}, or inf")
    return float(value)


def _seconds(value: Any) -> int:
    if not (match := re.fullmatch(r"([1-9]\d{0,5})([smhd])", str(value))):
        raise ValueError("give a duration such as 30s, 15m, 2h or 1d")
    return int(match[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]


def _text(value: str) -> str:
    """pydantic's own check of a length refuses a path that is not UTF-8."""
    if not value:
        raise ValueError("it must not be empty")
    return value


def seconds_in(text: str) -> float:
    """Seconds, M:SS or H:MM:SS."""
    parts = [float(part) for part in reversed(text.split(":"))]
    if len(parts) > 3 or text.startswith("-"):
        raise ValueError(text)
    return sum(part * 60**place for place, part in enumerate(parts))


def _time(value: Any) -> Any:
    try:
        return seconds_in(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("give seconds, M:SS or H:MM:SS") from None


Time = Annotated[float, BeforeValidator(_time)]
Seconds = Annotated[int, BeforeValidator(_seconds)]
Count = Annotated[int, Field(strict=True, ge=1, le=MAX_COUNT)]
Text = Annotated[str, AfterValidator(_text)]
WindowDivisor = Annotated[float, BeforeValidator(_window_divisor)]
SampleCount = Annotated[int, Field(strict=True, ge=1, le=MAX_S)]


Positive = Annotated[float, Field(ge=1e-6, le=MAX_COUNT)]


def setting(default: Any, meaning: str, placeholder: str | None = None) -> Any:
    """Declares one. The tool's flag, the API's keyword and their help are made from this."""
    return Field(default, description=meaning, title=placeholder)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


def checked[S: Settings](schema: type[S], values: Any) -> S:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            # pydantic puts the chosen variant's name after `segmenter`.
            path = [str(part) for part in problem["loc"]]
            key = ".".join(path[:1] + path[2:3] if path[:1] == ["segmenter"] else path)
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                problems.append(f"{key}: there is no such setting")
            elif problem["type"] == "missing" or problem["input"] is None:
                problems.append(f"{key} must be given")
            else:
                is_group = isinstance(problem["input"], dict)
                problems.append(message if is_group else f"{key}={problem['input']}: {message}")
        raise SettingsError("\n".join(problems)) from error


def split_off[S: Settings](schema: type[S], keywords: dict[str, Any]) -> S:
    """Takes its own out of a call's keywords, in which None stands for the default."""
    own = {key: keywords.pop(key, None) for key in schema.model_fields}
    return checked(schema, {key: plain(value) for key, value in own.items() if value is not None})


def plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's arrays and numbers
    if isinstance(value, list | tuple):
        return tuple(map(plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value
