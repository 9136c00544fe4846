"""The combination paper's three figures."""

from collections.abc import Iterator, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes

from labgen_ray.combination.roc import FPR_GRID, upper_hull
from labgen_ray.combination.strategies import STRATEGIES, Strategy
from labgen_ray.combination.study import Alone, Scored, Study
from labgen_ray.core.arrays import Array
from labgen_ray.report.charts import as_chart, new_figure
from labgen_ray.report.page import Chart

TITLES = dict(zip(STRATEGIES, ("Majority Vote", "Prop. FG", "Averaged Bayes", "BKS"), strict=True))
COLOURS = dict(zip(STRATEGIES, ("#E69F00", "#009E73", "#0072B2", "#CC79A7"), strict=True))
LEAST_FPR = 1e-4
NAMED_ALGORITHMS = 3


def combination_charts(study: Study, alone: Sequence[Alone]) -> Iterator[Chart]:
    for name, title, draw in (
        ("f1_by_size", "F1", _draw_f1),
        ("roc_regions", "Achievable regions in ROC space", _draw_regions),
        ("roc_hulls", "The strategies in ROC space", _draw_hulls),
    ):
        with new_figure() as figure:
            draw(figure.subplots(), study, alone)
            figure.legend(loc="outside right upper", frameon=False, fontsize=9)
            chart = as_chart(name, title, figure)
        yield chart


def _on_grid(edge: Array) -> Array:
    """A straight segment is a curve on a logarithmic axis."""
    return np.asarray(np.interp(FPR_GRID, edge[:, 0], edge[:, 1]))


def _draw_roc_space(axes: Axes, study: Study, alone: Sequence[Alone]) -> None:
    combined = sorted((one for one in alone if one.combined), key=lambda one: -one.indicators.f1)
    compared = [one for one in alone if not one.combined]
    random_choice = upper_hull(np.array([one.point for one in combined]))
    axes.plot(FPR_GRID, _on_grid(study.zonotope), "k", label=f"All Combinations of all {len(combined)}")
    axes.fill_between(FPR_GRID, FPR_GRID, _on_grid(random_choice), color="0.88", label="Random Choice")
    for group, style, label in ((combined, "k.", "One algorithm"), (compared, "r*", "For comparison")):
        if group:
            axes.plot(
                *np.maximum([one.point for one in group], (LEAST_FPR, 0)).T, style, label=label, clip_on=False
            )
    for one in combined[:NAMED_ALGORITHMS] + compared:
        axes.annotate(
            one.name,
            (max(one.point[0], LEAST_FPR), one.point[1]),
            (4, -8),
            textcoords="offset points",
            fontsize=8,
        )
    axes.set(
        xscale="log",
        xlim=(LEAST_FPR, 1),
        ylim=(0, 1),
        xlabel="False positive rate",
        ylabel="True positive rate",
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)


def _draw_regions(axes: Axes, study: Study, alone: Sequence[Alone]) -> None:
    _draw_roc_space(axes, study, alone)
    unions = sorted(study.findings.unions.items(), reverse=True)
    colours = matplotlib.colormaps["viridis"](np.linspace(0.1, 0.9, len(unions)))
    for (size, union), colour in zip(unions, colours, strict=True):
        axes.plot(FPR_GRID, union, color=colour, linewidth=1, label=f"All Combinations of any {size}")
    axes.set_title("What combinations can achieve")


def _draw_hulls(axes: Axes, study: Study, alone: Sequence[Alone]) -> None:
    _draw_roc_space(axes, study, alone)
    unions = study.findings.unions
    axes.plot(
        FPR_GRID, unions[max(unions)], "k--", linewidth=1, label=f"All Combinations of any {max(unions)}"
    )
    for strategy in STRATEGIES:
        if edges := [one.upper for (name, _), one in study.findings.strategies.items() if name == strategy]:
            hull = _on_grid(upper_hull(np.concatenate(edges)))
            axes.plot(FPR_GRID, hull, color=COLOURS[strategy], label=TITLES[strategy])
    axes.set_title(f"Convex hull of each strategy, with up to {max(unions)} algorithms")


def _draw_f1(axes: Axes, study: Study, alone: Sequence[Alone]) -> None:
    def place(strategy: Strategy, size: int) -> float:
        return size + 0.2 * (STRATEGIES.index(strategy) - 1.5)

    def points(group: Sequence[Scored]) -> tuple[list[float], list[float]]:
        return [place(one.combiner.strategy, one.size) for one in group], [one.indicators.f1 for one in group]

    for strategy in STRATEGIES:
        if winners := [one for one in study.winners if one.combiner.strategy == strategy]:
            axes.bar(*points(winners), width=0.19, color=COLOURS[strategy], label=TITLES[strategy])
    axes.bar(*points(study.top_n), width=0.09, color="0.35", label="The top n algorithms")
    if study.without:
        axes.plot(*points(study.without), "k_", label="Without the required")
    if held_out := [(place(one.strategy, one.size), one.indicators.f1) for one in study.held_out]:
        axes.plot(*np.transpose(held_out), "wo", markeredgecolor="k", markersize=4, label="On new categories")
    compared = [one for one in alone if not one.combined]
    for one in compared:
        axes.axhline(one.indicators.f1, color="r", linestyle=":")
        axes.annotate(
            one.name, (0.01, one.indicators.f1), xycoords=("axes fraction", "data"), va="bottom", color="r"
        )
    f1s = [
        one.indicators.f1
        for group in (study.winners, study.top_n, study.without, study.held_out, compared)
        for one in group
    ]
    margin = 0.01 + (max(f1s) - min(f1s)) / 10
    axes.set(
        ylim=(max(0, min(f1s) - margin), max(f1s) + margin), xticks=sorted({one.size for one in study.top_n})
    )
    axes.set(xlabel="Algorithms combined", ylabel="F1", title="The best F1 by size")
