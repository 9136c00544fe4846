"""A saved combiner, as JSON. It lists its decision for every pattern, so it needs no learning set."""

import json
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from labgen_ray.combination.strategies import Combiner, Strategy
from labgen_ray.errors import MaskError
from labgen_ray.storage.location import Location


class _Stored(BaseModel):
    format: Literal["combiner"]
    version: Literal[1]
    strategy: Strategy
    algorithms: tuple[str, ...] = Field(min_length=1)
    threshold: float = Field(allow_inf_nan=False)
    decisions: str = Field(pattern="^[01]+$")


def write_combiner(file: Location, combiner: Combiner) -> None:
    stored = _Stored(
        format="combiner",
        version=1,
        strategy=combiner.strategy,
        algorithms=combiner.algorithms,
        threshold=combiner.threshold,
        decisions="".join("01"[decision] for decision in combiner.decisions.tolist()),
    )
    file.write(stored.model_dump_json(indent=2).encode())


def read_combiner(file: Location) -> Combiner:
    try:
        stored = _Stored.model_validate(json.loads(file.read()))
        if len(stored.decisions) != 1 << len(stored.algorithms):
            raise ValueError(
                f"{len(stored.algorithms)} algorithms need {1 << len(stored.algorithms)} decisions"
            )
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        raise MaskError(f"cannot read a combiner from {file}: {'; '.join(problems)}") from error
    except ValueError as error:
        raise MaskError(f"cannot read a combiner from {file}: {error}") from error
    return Combiner(
        stored.strategy, stored.algorithms, stored.threshold, np.array(list(stored.decisions)) == "1"
    )
