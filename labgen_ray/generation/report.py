"""The report of `jobs.generate_all`."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from typing import Any

import numpy as np

from labgen_ray.core.outcomes import Outcomes
from labgen_ray.datasets.video import Video
from labgen_ray.generation.outcome import Generated, with_metrics
from labgen_ray.report.page import MOST_ROWS, Gallery, write_page
from labgen_ray.report.tables import NOT_HELD_OUT, Table, failures_table
from labgen_ray.scoring.metrics import Metrics
from labgen_ray.scoring.rankings import Averages
from labgen_ray.storage.location import Location
from labgen_ray.storage.names import results_path


def metrics_table(outcomes: Outcomes[Video, Generated]) -> Table:
    scored = with_metrics(outcomes)
    rows = [{"video": video.key + " *" * trained, **asdict(metrics)} for video, metrics, trained in scored]
    if len(rows) > 1:
        mean = Averages.of([(video.category, astuple(metrics)) for video, metrics, _ in scored]).overall
        rows.append({"video": "mean", **asdict(Metrics(*np.asarray(mean).tolist()))})
    return Table("Metrics", rows, f"* {NOT_HELD_OUT}" * any(trained for *_, trained in scored))


def write_generation_report(
    folder: Location, title: str, outcomes: Outcomes[Video, Generated], notes: Sequence[str]
) -> None:
    def badness(entry: tuple[Video, Generated]) -> tuple[bool, float]:
        _, one = entry
        return (False, one.metrics.cqm) if one.metrics else (True, one.confidence or 0)

    done = sorted(outcomes.done, key=badness)
    rows: list[dict[str, Any]] = [
        {
            "video": video.key,
            **(
                {"cqm": one.metrics.cqm, **asdict(one.metrics), "trained_priors": one.trained_priors}
                if one.metrics
                else {}
            ),
            "confidence": one.confidence,
        }
        for video, one in done
    ]
    note = "Worst first: by CQM, or by confidence where there is no truth. Click a row for its pictures. "
    note += NOT_HELD_OUT * any(row.get("trained_priors") for row in rows)
    sections: list[Table | Gallery] = [
        failures_table(outcomes.failed),
        Table(
            "Warnings", [{"video": video.key, "warning": text} for video, one in done for text in one.notes]
        ),
        Table("Mean within, then over categories", metrics_table(outcomes).rows[1:][-1:]),
        Gallery(
            Table("Videos", rows, note),
            [(results_path(video.key), one.views) for video, one in done[:MOST_ROWS]],
        ),
    ]
    write_page(folder, title, sections, notes)
