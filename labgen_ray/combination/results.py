"""The tables and the saved winners of a combination sweep."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from labgen_ray.combination.combiner_file import write_combiner
from labgen_ray.combination.roc import FPR_GRID, area_under, lower_hull, upper_hull
from labgen_ray.combination.settings import MAX_SELECTION, SearchSettings
from labgen_ray.combination.strategies import STRATEGIES
from labgen_ray.combination.study import Alone, Scored, Study
from labgen_ray.core.arrays import Array
from labgen_ray.scoring.indicators import Indicators
from labgen_ray.storage.location import Location
from labgen_ray.storage.tables import write_table

FORMAT_VERSION = 1
_TABLES = ("runners_up", "top_n", "contribution", "held_out", "roc", "best")
RESULT_FILES = (*(f"{name}.parquet" for name in _TABLES), "winners/")


def write_sweep(folder: Location, study: Study, alone: Sequence[Alone], settings: SearchSettings) -> None:
    """Replaces an earlier sweep's results. best.parquet comes last."""
    (folder / "best.parquet").remove()
    winners = {(winner.combiner.strategy, winner.size): winner for winner in study.winners}
    for strategy in STRATEGIES:
        for size in range(1, MAX_SELECTION + 1):
            file = folder / f"winners/{strategy}_{size}.json"
            if (strategy, size) in winners:
                write_combiner(file, winners[strategy, size].combiner)
            else:
                file.remove()

    tables = {
        "runners_up": [{"rank": leader.rank, **_row(leader)} for leader in study.leaders],
        "top_n": [_row(scored) for scored in study.top_n],
        "contribution": list(_contributions(study)) if settings.require else [],
        "held_out": [
            {
                "strategy": one.strategy,
                "size": one.size,
                **_scores(one.indicators),
                "choices": [
                    {"category": category, "algorithms": combiner.algorithms, "threshold": combiner.threshold}
                    for category, combiner in one.combiners.items()
                ],
            }
            for one in study.held_out
        ],
        "roc": list(_regions(study, alone)),
        "best": [_row(winner) for winner in study.winners],
    }
    for name, rows in tables.items():
        file = folder / f"{name}.parquet"
        if rows:
            write_table(
                file, pa.Table.from_pylist(rows), name, FORMAT_VERSION, settings=settings.model_dump()
            )
        else:
            file.remove()


def _scores(indicators: Indicators) -> dict[str, float]:
    return {"f1": indicators.f1, "tpr": indicators.recall, "fpr": indicators.fpr}


def _row(scored: Scored) -> dict[str, Any]:
    combiner = scored.combiner
    what = {"strategy": combiner.strategy, "size": scored.size, "algorithms": combiner.algorithms}
    return {**what, "threshold": combiner.threshold, **_scores(scored.indicators)}


def _contributions(study: Study) -> Iterator[dict[str, Any]]:
    rivals = {(rival.combiner.strategy, rival.size): rival for rival in study.without}
    for winner in study.winners:
        rival = rivals.get((winner.combiner.strategy, winner.size))
        yield {
            "strategy": winner.combiner.strategy,
            "size": winner.size,
            "f1_with": winner.indicators.f1,
            "f1_without": rival and rival.indicators.f1,
            "algorithms_with": winner.combiner.algorithms,
            "algorithms_without": rival and rival.combiner.algorithms,
        }


def _regions(study: Study, alone: Sequence[Alone]) -> Iterator[Mapping[str, Any]]:
    def edges(region: str, size: int, upper: Array, lower: Array) -> Iterator[Mapping[str, Any]]:
        for name, edge in (("upper", upper), ("lower", lower)):
            where = {"fpr": edge[:, 0].copy(), "tpr": edge[:, 1].copy()}
            yield {"region": region, "size": size, "edge": name, "area": area_under(edge), **where}

    points = np.array([one.point for one in alone if one.combined])
    yield from edges("random_choice", len(points), upper_hull(points), lower_hull(points))
    yield from edges("all_combinations", len(points), study.zonotope, 1 - study.zonotope[::-1])
    for size, union in sorted(study.findings.unions.items()):
        upper = np.column_stack([FPR_GRID, union])
        yield from edges("union_of_zonotopes", size, upper, 1 - upper[::-1])
    for (strategy, size), finding in sorted(study.findings.strategies.items()):
        yield from edges(strategy, size, finding.upper, finding.lower)
