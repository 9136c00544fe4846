"""The tables and the report of `jobs.evaluate`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, fields, replace
from typing import Any

from labgen_ray.core.arrays import Array
from labgen_ray.evaluation import published
from labgen_ray.evaluation.outcome import TRUTH_VIEW, Evaluation, view_names, views_path
from labgen_ray.report.page import Gallery, View, export_tables, table_files, write_page
from labgen_ray.report.tables import NOT_HELD_OUT, Table
from labgen_ray.scoring.indicators import Indicators
from labgen_ray.scoring.metrics import Metrics
from labgen_ray.scoring.rankings import Averages, rank_methods
from labgen_ray.storage.location import Location

PUBLISHED = "Published in 2018, over all 79 videos of SBMnet: not comparable with the results here."

RESULT_FILES = (*table_files("overall", "categories", "videos", "published_table#"), "pictures/")


def write_evaluation(
    folder: Location, title: str, evaluation: Evaluation, with_published: bool, notes: Sequence[str]
) -> list[Table]:
    """Returns the tables for the terminal."""
    names = [field.name for field in fields(Indicators if evaluation.of_masks else Metrics)]

    def named(values: Array | None) -> dict[str, Any]:
        return dict.fromkeys(names) if values is None else dict(zip(names, values.tolist(), strict=True))

    averages = {
        method: Averages.of(
            [(video.category, None if isinstance(one, str) else astuple(one)) for video, one in scores]
        )
        for method, scores in evaluation.scores.items()
    }
    rankings = {} if evaluation.of_masks else rank_methods(averages)
    videos, categories, overall = [], [], []
    for method, scores in evaluation.scores.items():
        ranking, flagged = rankings.get(method), evaluation.flagged[method]
        for video, one in scores:
            key = {
                "method": method,
                "dataset": video.dataset,
                "category": video.category,
                "video": video.name,
            }
            values = named(None) | {"missing": one} if isinstance(one, str) else asdict(one)
            videos.append(key | values | {"trained_priors": video.key in flagged})
        for category, means in averages[method].by_category.items():
            rank = ranking and ranking.by_category[category]
            categories.append(
                {"method": method, "category": category, **named(means), "average_ranking": rank}
            )
        overall.append(
            {
                "method": method,
                **named(averages[method].overall),
                "average_ranking": ranking and ranking.average,
                "ranking_across_categories": ranking and ranking.across_categories,
                "missing": sum(isinstance(one, str) for _, one in scores) or None,
                "trained_priors": sum(video.key in flagged for video, _ in scores) or None,
                "folder": evaluation.folders[method],
            }
        )
    overall.sort(
        key=lambda row: (bool(row["missing"]), row["ranking_across_categories"] or 0, -(row[names[-1]] or 0))
    )

    note = f"Over {len(scores)} video{'s' * (len(scores) != 1)}, averaged by category first. "
    note += "A method that lacks one gets no mean."
    tables = {
        "overall": Table(
            "Overall", overall, f"{note} {NOT_HELD_OUT}" if any(evaluation.flagged.values()) else note
        ),
        "categories": Table("By category", categories),
        "videos": Table("By video", videos),
    }
    papers = {f"published_table{number}": table for number, table in enumerate(_published(), 4)}
    export_tables(folder, {**tables, **(papers if with_published else dict.fromkeys(papers))})
    quoted = list(papers.values()) if with_published else []
    write_page(
        folder,
        title,
        [tables["overall"], *_side_by_side(evaluation), *list(tables.values())[1:], *quoted],
        notes,
    )
    narrow = [{key: value for key, value in row.items() if key != "folder"} for row in overall]
    return [replace(tables["overall"], rows=narrow), *quoted]


def _side_by_side(evaluation: Evaluation) -> list[Gallery]:
    if evaluation.of_masks:
        return []
    rows: list[dict[str, Any]] = []
    pictures: list[tuple[str, list[View]]] = []
    for results in zip(*evaluation.scores.values(), strict=True):
        video = results[0][0]
        scored = {
            index: (method, one)
            for index, (method, (_, one)) in enumerate(zip(evaluation.scores, results, strict=True))
            if isinstance(one, Metrics)
        }
        rows.append({"video": video.key, **{f"{method} CQM": one.cqm for method, one in scored.values()}})
        views: list[View] = [
            (view_names(index), f"{method}: {one.cqm:.2f} dB") for index, (method, one) in scored.items()
        ]
        pictures.append((views_path(video), [*views, (TRUTH_VIEW, "The true background")] if views else []))
    note = "Click a row for each method's picture, above its errors: brightest from 40 grey levels."
    return [Gallery(Table("Side by side", rows, note, digits=2), pictures)]


def _published() -> Iterator[Table]:
    for number, rankings in ((4, published.TABLE_4), (5, published.TABLE_5)):
        rows = [
            {
                "method": name,
                "source": "published",
                **asdict(published.METRICS[name]),
                "average_ranking": average,
                "ranking_across_categories": across,
            }
            for name, (across, average) in rankings.items()
        ]
        yield Table(f"The paper's Table {number}", rows, PUBLISHED)
    rows = [
        {
            "category": category,
            "source": "published",
            **dict(zip(published.TABLE_6_COLUMNS, values, strict=True)),
        }
        for category, values in published.TABLE_6.items()
    ]
    yield Table("The paper's Table 6", rows, PUBLISHED, digits=2)
