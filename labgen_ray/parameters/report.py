"""The tables and the report of `jobs.sweep_parameters`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from labgen_ray.core.frames import evenly_spaced
from labgen_ray.datasets.video import Video
from labgen_ray.parameters.grid import Grid
from labgen_ray.parameters.summary import Optimum, VideoGrid, best_cell, find_optima
from labgen_ray.report.charts import as_chart, new_figure
from labgen_ray.report.page import Chart, export_tables, table_files, write_page
from labgen_ray.report.tables import NOT_HELD_OUT, Table, failures_table
from labgen_ray.storage.location import Location

SHOWN_DECIBELS = 4
"""Below the best; everything worse has one colour."""
N_TICKS = 8

RESULT_FILES = (*table_files("best", "table3", "best_per_video"), "heat_map.png", "stability.png")


def write_parameter_results(
    folder: Location,
    grids: Sequence[VideoGrid],
    grid: Grid,
    failed: list[tuple[Video, str]],
    notes: Sequence[str],
) -> list[Table]:
    """Returns the tables for the terminal."""
    optima = find_optima(grids)
    best, crossed = _best(optima, grid), _table3(optima, grid)
    per_video = Table("The best for each video", [_video_row(one, grid) for one in grids])
    export_tables(folder, {"best": best, "table3": crossed, "best_per_video": per_video})
    charts = _heat_maps(optima, grid), _stability(optima, grid)
    write_page(folder, "Parameter sweep", [failures_table(failed), best, crossed, *charts, per_video], notes)
    return [best, crossed]


def _at(cell: tuple[int, int], grid: Grid) -> dict[str, Any]:
    return {"n": float(grid.ns[cell[0]]), "s": cell[1] + 1}


def _video_row(one: VideoGrid, grid: Grid) -> dict[str, Any]:
    key = {"dataset": one.dataset, "category": one.category, "video": one.video, "variant": one.variant}
    flags = {"very_short": one.very_short, "trained_priors": one.trained_priors}
    return {**key, **_at(best_cell(one.cqm), grid), "cqm": float(one.cqm.max()), **flags}


def _best(optima: Sequence[Optimum], grid: Grid) -> Table:
    rows = [
        {
            "variant": one.variant,
            **_at(one.cell, grid),
            "cqm": float(one.mean[one.cell]),
            "s_short": None if one.short_cqm is None else 1 + int(one.short_cqm.argmax()),
            "cqm_short": None if one.short_cqm is None else float(one.short_cqm.max()),
            "videos": len(one.videos),
            "trained_priors": sum(video.trained_priors for video in one.videos),
        }
        for one in optima
    ]
    note = f"By mean CQM. Very short videos are set apart, with their own S at that N. {NOT_HELD_OUT}"
    return Table("The best parameters", rows, note)


def _table3(optima: Sequence[Optimum], grid: Grid) -> Table:
    titles = ["best for {}: N={n:g}, S={s}".format(one.variant, **_at(one.cell, grid)) for one in optima]
    rows = [
        {
            "variant": one.variant,
            **{title: float(one.mean[other.cell]) for title, other in zip(titles, optima, strict=True)},
            "videos": len(one.videos),
            "trained_priors": sum(video.trained_priors for video in one.videos),
        }
        for one in optima
    ]
    note = "Mean CQM, as in the paper's Table 3."
    if len({len(one.videos) for one in optima}) > 1:
        note += " Rows over different numbers of videos are not comparable."
    return Table("Each variant at each variant's best", rows, note, digits=2)


def _n_ticks(grid: Grid) -> tuple[list[int], list[str]]:
    places = evenly_spaced(len(grid.ns), N_TICKS)
    return places, [f"{grid.ns[place]:g}" for place in places]


def _heat_maps(optima: Sequence[Optimum], grid: Grid) -> Chart:
    top = max(one.mean.max() for one in optima)
    with new_figure(0.8 + 1.7 * len(optima)) as figure:
        panels = figure.subplots(len(optima), sharex=True, squeeze=False)[:, 0]
        for axes, one in zip(panels, optima, strict=True):
            extent = 0.5, grid.max_s + 0.5, -0.5, len(grid.ns) - 0.5
            image = axes.imshow(
                one.mean,
                vmin=top - SHOWN_DECIBELS,
                vmax=top,
                aspect="auto",
                origin="lower",
                extent=extent,
                interpolation="nearest",
            )
            axes.plot(one.cell[1] + 1, one.cell[0], "ro", markerfacecolor="none", clip_on=False)
            axes.set_yticks(*_n_ticks(grid))
            axes.set(title=one.variant, ylabel="N")
        panels[-1].set_xlabel("S")
        figure.colorbar(image, ax=panels, label="Mean CQM in dB", extend="min", aspect=12 * len(optima))
        return as_chart("heat_map", "Mean CQM by N and S", figure)


def _stability(optima: Sequence[Optimum], grid: Grid) -> Chart:
    with new_figure(4) as figure:
        by_n, by_s = figure.subplots(1, 2, sharey=True)
        for one in optima:
            n, s = one.cell
            by_n.plot(one.mean[:, s], marker="o", markevery=[n], label=one.variant)
            by_s.plot(1 + np.arange(grid.max_s), one.mean[n], marker="o", markevery=[s])
        by_n.set_xticks(*_n_ticks(grid))
        by_n.set(xlabel="N, at the best S", ylabel="Mean CQM in dB")
        by_s.set(xlabel="S, at the best N")
        figure.legend(loc="outside upper center", ncols=len(optima), frameon=False)
        return as_chart("stability", "Stability around the best parameters", figure)
