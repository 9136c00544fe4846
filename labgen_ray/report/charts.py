"""Figures as PNG."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.figure import Figure

from labgen_ray.report.page import Chart


@contextmanager
def new_figure(height: float = 5.5, width: float = 9) -> Iterator[Figure]:
    with matplotlib.rc_context({"text.parse_math": False}):  # a name with dollar signs stays text
        yield Figure(figsize=(width, height), layout="constrained")


def as_chart(name: str, title: str, figure: Figure) -> Chart:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=120)
    return Chart(name, title, content.getvalue())
