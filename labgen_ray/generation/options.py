"""The settings of the tool and the API, gathered from where each is declared."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Self, cast

from pydantic import Field
from pydantic.fields import FieldInfo

from labgen_ray.core.plugins import Plugin
from labgen_ray.core.settings import Count, Positive, Settings, checked, plain, setting
from labgen_ray.errors import SettingsError
from labgen_ray.methods import METHODS, AnyMethod, kind_named
from labgen_ray.semantics.settings import SEGMENTERS, PeopleSettings, SegmenterSettings
from labgen_ray.video.reading import Reading


class Options(Reading, PeopleSettings):
    method: AnyMethod
    segmenter: SegmenterSettings
    memory_gb: Positive | None = setting(
        None, "the memory for the whole tool, or that a call may add; 70% of what is free if not given", "GB"
    )
    max_age: Annotated[Count, Field(ge=2)] | None = setting(
        None, "in online mode, forget frames that are older than this", "FRAMES"
    )

    @classmethod
    def of(cls, method: str, **keywords: Any) -> Self:
        """None stands for the default."""
        kind = kind_named(method)
        given = {key: plain(value) for key, value in keywords.items() if value is not None}
        own = {key: given.pop(key) for key in KEYWORDS["method"] if key in given}
        for key in own.keys() - kind.model_fields.keys():
            takers = " or ".join(name for name, other in METHODS.items() if key in other.model_fields)
            raise SettingsError(f"the method {method} has no {key}: that belongs to {takers}")
        chosen = given.pop("segmenter", "dino")
        network = {"name": "custom", "model": chosen} if callable(chosen) else {"name": chosen}
        network |= {key: given.pop(key) for key in KEYWORDS["network"] if key in given}
        return checked(cls, {"method": {"name": method, **own}, "segmenter": network, **given})

    def notes(self) -> list[str]:
        return self.method.unused(self.segmenter)


@dataclass(frozen=True)
class Keyword:
    field: FieldInfo
    meaning: str
    """With its default."""


def _described(field: FieldInfo) -> str:
    has_default = field.default not in (None, False, math.inf, {})
    return f"{field.description}{f' (default: {field.default})' * has_default}"


def keywords_of(*schemas: type[Settings]) -> dict[str, Keyword]:
    fields = (item for schema in schemas for item in schema.model_fields.items())
    return {key: Keyword(field, _described(field)) for key, field in fields if field.description}


def _method_keywords() -> dict[str, Keyword]:
    """Several methods can share a name, each with its own meaning and default."""
    fields: dict[str, FieldInfo] = {}
    takers: dict[str, dict[str, list[str]]] = {}
    for name, kind in METHODS.items():
        for key, keyword in keywords_of(kind).items():
            fields.setdefault(key, keyword.field)
            takers.setdefault(key, {}).setdefault(keyword.meaning, []).append(name)
    return {
        key: Keyword(
            field, ". ".join(f"{', '.join(names)}: {meaning}" for meaning, names in takers[key].items())
        )
        for key, field in fields.items()
    }


_SEGMENTER = FieldInfo(
    annotation=cast(Any, Plugin),
    default="dino",
    description=f"the kind of network: {', '.join(SEGMENTERS)}; in Python also your own callable",
)
KEYWORDS = {
    "method": _method_keywords(),
    "network": {
        "segmenter": Keyword(_SEGMENTER, _described(_SEGMENTER)),
        **keywords_of(*SEGMENTERS.values()),
    },
    "people": keywords_of(PeopleSettings),
    "input": keywords_of(Reading),
    "memory": {
        key: one
        for key, one in keywords_of(Options).items()
        if key not in Reading.model_fields | PeopleSettings.model_fields
    },
}
"""By group."""
