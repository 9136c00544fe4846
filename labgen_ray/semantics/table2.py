"""The priors of the paper's Table 2: MP, universal, counted with PSPNet on ADE20K's 150 classes."""

import csv
from importlib.resources import files

import numpy as np

from labgen_ray.semantics.classes import Classes
from labgen_ray.semantics.priors import ClassCounts, Priors


def table2_priors() -> Priors:
    """In ADE20K's class order. The paper lists no CV priors, so the MP ones stand in for them."""
    table = files("labgen_ray.semantics").joinpath("shipped/table2.csv").read_text(encoding="utf-8")
    rows = list(csv.DictReader(table.splitlines()))
    pixels = np.array([float(row["pixels"]) for row in rows])
    foreground = pixels * [float(row["probability"] or 0) for row in rows]
    classes = Classes("ade20k", "PSPNet", tuple(row["label"] for row in rows))
    return Priors.from_counts([ClassCounts(foreground, pixels, foreground, pixels)], classes)
