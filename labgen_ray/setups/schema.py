"""What a setup file can say. Places are in the input's pixels."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from labgen_ray.core.digest import digest
from labgen_ray.core.settings import MAX_COUNT, Positive, Settings, Text, Time
from labgen_ray.storage.location import Location

VERSION = 1
MOST_SHAPES, MOST_ANIMALS = 1000, 5000
"""Arenas, zones, lines or corners of a polygon; and animals in an arena."""
AS_FLAGS = ("start", "end", "fps", "background", "threshold", "min_area", "count")
"""The keys that are settings too."""


def _beside_the_file(name: str, info: ValidationInfo) -> str:
    """A file that is found by itself must not lead to another server."""
    if "://" in name:
        raise ValueError("give a path from the setup file's folder, not a URL")
    if not (file := info.context.beside(name.replace("\\", "/"))).exists():  # type: ignore[union-attr]
        raise ValueError(f"{file} does not exist")
    return str(file)


def _name(text: str) -> str:
    """It goes into tables, where it must not start like a formula."""
    if not re.fullmatch(r"\w[\w .-]{0,59}", text):
        raise ValueError(
            "a name has up to 60 letters, digits, spaces, dots and dashes, and starts with a letter or digit"
        )
    return text


def _version(text: object) -> object:
    if str(text) != str(VERSION):
        raise ValueError(f"this release of labgen-ray reads version {VERSION}")
    return text


File = Annotated[Text, AfterValidator(_beside_the_file)]
Name = Annotated[str, AfterValidator(_name)]
Whole = Annotated[int, Field(ge=1, le=MAX_COUNT)]
Offset = Annotated[float, Field(ge=-MAX_COUNT, le=MAX_COUNT)]
Point = tuple[Offset, Offset]


class _OneOf(Settings):
    def _check(self, *keys: str) -> Self:
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"give one of {', '.join(keys)}")
        return self


class Figure(_OneOf):
    """A shape."""

    box: tuple[Offset, Offset, Positive, Positive] | None = None
    circle: tuple[Offset, Offset, Positive] | None = None
    polygon: Annotated[tuple[Point, ...], Field(min_length=3, max_length=MOST_SHAPES)] | None = None
    picture: File | None = None

    @model_validator(mode="after")
    def _is_one(self) -> Self:
        return self._check(*Figure.model_fields)


class Ruler(Settings):
    start: Point = Field(alias="from")
    to: Point
    cm: Positive

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        _apart((self.start, self.to))
        return self


def _apart(ends: tuple[Point, Point]) -> tuple[Point, Point]:
    if ends[0] == ends[1]:
        raise ValueError("its two ends must differ")
    return ends


class Fix(_OneOf):
    remove: Figure | None = None
    take: Figure | None = None
    frame: Text | None = None
    is_of_people: bool = False

    @model_validator(mode="before")
    @classmethod
    def _people(cls, given: Any) -> Any:
        return {"is_of_people": True} if given == {"remove": "people"} else given

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.take) != bool(self.frame):
            raise ValueError("take needs a frame, and remove has none")
        if self.frame and re.search(r"[/\\]", self.frame):
            raise ValueError("a frame is a number, a time or the name of one of the photographs")
        return self if self.is_of_people else self._check("remove", "take")


class Correction(_OneOf):
    swap: tuple[Whole, Whole] | None = None
    drop: Whole | None = None
    frame: Annotated[int, Field(ge=0)]
    at: tuple[Point, ...] = ()
    """Where its tracks are in that frame."""

    @property
    def tracks(self) -> tuple[int, ...]:
        return self.swap or (self.drop or 0,)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self._check("swap", "drop")
        if len({*self.tracks}) < len(self.tracks) or len(self.at) not in (0, len(self.tracks)):
            raise ValueError("its tracks must differ, and at needs an [x, y] for each")
        return self


def _arenas(given: Any) -> Any:
    """A picture with a patch for each is given alone."""
    is_picture = isinstance(given, dict) and isinstance(given.get("picture"), str)
    return {PATCHES: given} if is_picture else given


PATCHES = "_patches"
"""In place of a name, for a picture of several arenas."""
Figures = Annotated[dict[Name, Figure], Field(max_length=MOST_SHAPES)]


class Setup(Settings):
    version: Annotated[int, BeforeValidator(_version)] = VERSION
    start: Annotated[Time, Field(ge=0, le=MAX_COUNT)] | None = None
    end: Annotated[Time, Field(gt=0)] | None = None
    fps: Positive | None = None
    background: File | None = None
    threshold: Annotated[int, Field(ge=0, le=254)] | None = None
    min_area: Whole | None = None
    count: Annotated[int, Field(ge=1, le=MOST_ANIMALS)] | None = None
    region: Figure | None = None
    arenas: Annotated[Figures, BeforeValidator(_arenas)] = Field(default_factory=dict)
    zones: Figures = Field(default_factory=dict)
    lines: Annotated[
        dict[Name, Annotated[tuple[Point, Point], AfterValidator(_apart)]], Field(max_length=MOST_SHAPES)
    ] = Field(default_factory=dict)
    ruler: Ruler | None = None
    bin: Annotated[Time, Field(ge=0.1, le=MAX_COUNT)] | None = None
    immobile: Positive | None = None
    frozen: Annotated[float, Field(ge=0, le=1)] | None = None
    fixes: tuple[Fix, ...] = ()
    corrections: tuple[Correction, ...] = ()
    files: tuple[str, ...] = Field((), validation_alias="\0")
    """Those that it was read from. No file can say this."""

    def beneath[S: Settings](self, settings: S) -> S:
        """With what it says of those that were not given."""
        keys = {*AS_FLAGS} & type(settings).model_fields.keys() - settings.model_fields_set
        own = {key: value for key in keys if (value := getattr(self, key)) is not None}
        return settings.model_copy(update=own) if own else settings

    @property
    def removes_people(self) -> bool:
        return any(one.is_of_people for one in self.fixes)

    def pictures(self) -> Iterator[str]:
        fixed = (one.remove or one.take for one in self.fixes)
        figures = self.region, *self.arenas.values(), *self.zones.values(), *fixed
        return filter(None, (self.background, *(one.picture for one in figures if one)))

    def stamp(self, *keys: str) -> str:
        """Of these keys, or of all. It is empty if they say nothing."""
        own = Setup.model_construct(**{key: getattr(self, key) for key in keys}) if keys else self
        said = own.model_dump(exclude_defaults=True, exclude={"files"})
        return digest((said, [Location.parse(one).stamp() for one in own.pictures()])) if said else ""


NO_SETUP = Setup.model_construct()
