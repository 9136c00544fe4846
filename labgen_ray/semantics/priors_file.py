"""Priors as Parquet, and the universal ones that ship with the package."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pyarrow as pa

from labgen_ray.errors import PriorsError
from labgen_ray.semantics.classes import Classes
from labgen_ray.semantics.priors import Priors
from labgen_ray.semantics.table2 import table2_priors
from labgen_ray.storage.location import Location
from labgen_ray.storage.tables import read_table, write_table

FORMAT_VERSION = 1
PROBABILITIES = ("cv", "mp", "cv_share", "mp_share")


def write_priors(file: Location, priors: Priors) -> None:
    classes = priors.classes
    columns = {"label": list(classes.labels) or [f"centre {index}" for index in range(len(priors.cv))]}
    columns |= {name: getattr(priors, name) for name in PROBABILITIES}
    if priors.vocabulary is not None:
        columns["centre"] = pa.array(list(priors.vocabulary), pa.list_(pa.float32()))
    write_table(
        file,
        pa.table(columns),
        "priors",
        FORMAT_VERSION,
        segmenter=classes.segmenter,
        model=classes.model,
        fingerprint=classes.fingerprint,
        videos=priors.videos,
    )


def read_priors(file: Location) -> Priors:
    if not file.exists():
        raise PriorsError(f"there is no priors file {file}; method.priors is universal, scene or a file")
    try:
        table, header = read_table(file, "priors", FORMAT_VERSION)
        cv, mp, cv_share, mp_share = (np.array(table[name].to_pylist(), float) for name in PROBABILITIES)
        if not all(((values >= 0) & (values <= 1)).all() for values in (cv, mp)):
            raise ValueError("cv and mp must be probabilities, from 0 to 1")
        classes = Classes(header["segmenter"], header["model"], fingerprint=header["fingerprint"])
        vocabulary = None
        if "centre" in table.column_names:
            vocabulary = np.array(table["centre"].to_pylist(), np.float32)
            if not np.isfinite(vocabulary).all():
                raise ValueError("a centre is not made of finite numbers")
        else:
            classes = replace(classes, labels=tuple(table["label"].to_pylist()))
    except (KeyError, ValueError) as error:
        raise PriorsError(f"cannot read priors from {file}: {error}") from error
    return Priors(classes, cv, mp, cv_share, mp_share, vocabulary, tuple(header["videos"]))


def universal_priors(segmenter: str) -> Priors:
    if segmenter != "dino":
        return table2_priors()
    return read_priors(Location.parse(str(files("labgen_ray.semantics") / "shipped" / "dino.parquet")))


def stated_priors(by_label: Mapping[str, float]) -> Priors:
    """A user's own, for both scores."""
    if not by_label:
        raise PriorsError("the priors name no class")
    values, even = np.array([*by_label.values()], float), np.full(len(by_label), 1 / len(by_label))
    return Priors(Classes("stated", "by the user", tuple(by_label)), values, values, even, even)
