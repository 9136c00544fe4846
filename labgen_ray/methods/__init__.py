"""The registry. A new method is a file beside this one, and a line in `METHODS`.

`labgen --help` reads these classes, so their files import NumPy and the kernels only where they are used.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from labgen_ray.errors import SettingsError
from labgen_ray.methods.auto import Auto
from labgen_ray.methods.base import Method
from labgen_ray.methods.custom import Custom
from labgen_ray.methods.labgen import Labgen
from labgen_ray.methods.labgen_of import LabgenOF
from labgen_ray.methods.labgen_p import LabgenP
from labgen_ray.methods.median import Median
from labgen_ray.methods.semantic import Semantic

METHODS: dict[str, type[Method]] = {
    kind.model_fields["name"].default: kind
    for kind in (Auto, LabgenP, Semantic, Median, Custom, Labgen, LabgenOF)
}


def _chosen(values: Mapping[str, Any]) -> Method:
    return kind_named(values["name"]).model_validate(values)


def kind_named(name: str) -> type[Method]:
    if name not in METHODS:
        raise SettingsError(f"there is no method '{name}', only {', '.join(METHODS)}")
    return METHODS[name]


def names_where(is_true: Callable[[Any], object]) -> list[str]:
    return [name for name, kind in METHODS.items() if is_true(kind)]


AnyMethod = Annotated[SerializeAsAny[Method], BeforeValidator(_chosen)]
