"""The report of `jobs.sweep_combinations`."""

from collections.abc import Sequence
from dataclasses import asdict

from labgen_ray.combination.charts import TITLES, combination_charts
from labgen_ray.combination.study import Alone, Study
from labgen_ray.report.page import export_tables, table_files, write_page
from labgen_ray.report.tables import Table
from labgen_ray.storage.location import Location

REPORT_FILES = (*table_files("summary", "algorithms"), "f1_by_size.png", "roc_regions.png", "roc_hulls.png")


def write_combination_report(
    folder: Location, study: Study, alone: Sequence[Alone], notes: Sequence[str]
) -> Table:
    """Returns the table for the terminal."""
    columns = {
        "f1": {(one.combiner.strategy, one.size): one.indicators.f1 for one in study.winners},
        "without": {(one.combiner.strategy, one.size): one.indicators.f1 for one in study.without},
        "top_n": {(one.combiner.strategy, one.size): one.indicators.f1 for one in study.top_n},
        "held_out": {(one.strategy, one.size): one.indicators.f1 for one in study.held_out},
    }
    rows = [
        {
            "size": one.size,
            "strategy": TITLES[one.combiner.strategy],
            **{key: f1s.get((one.combiner.strategy, one.size)) for key, f1s in columns.items()},
            "algorithms": ", ".join(one.combiner.algorithms),
        }
        for one in study.winners
    ]
    note = (
        "Top n is the F1 of the algorithms that are best alone; held out, the F1 to expect on new categories."
    )
    winners = Table("The best combinations", rows, note)
    ranked = sorted(alone, key=lambda one: -one.indicators.f1)
    algorithms = Table(
        "Each algorithm alone",
        [{"algorithm": one.name, **asdict(one.indicators), "combined": one.combined} for one in ranked],
    )
    export_tables(folder, {"summary": winners, "algorithms": algorithms})
    write_page(folder, "Combination sweep", [*combination_charts(study, alone), winners, algorithms], notes)
    return winners
