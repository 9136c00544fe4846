"""The report of `jobs.detect_motion`."""

from collections.abc import Sequence

from labgen_ray.core.outcomes import Outcomes
from labgen_ray.datasets.video import Video
from labgen_ray.motion.driver import Detected, takeaway_path
from labgen_ray.motion.pictures import MOST_PICTURES
from labgen_ray.report.page import Gallery, export_tables, write_page
from labgen_ray.report.tables import Table, failures_table
from labgen_ray.storage.location import Location
from labgen_ray.tracking.events import Event, as_row, counts_by_kind, kinds_text


def write_motion_report(
    folder: Location,
    title: str,
    outcomes: Outcomes[Video, Detected],
    notes: Sequence[str],
    *,
    with_events: bool,
) -> None:

    def in_events(one: Detected) -> float:
        return float(sum(end - start for start, end, *_ in one.events))

    done = sorted(outcomes.done, key=lambda entry: -in_events(entry[1]))
    rows = [
        {"video": video.key, "frames": one.frames}
        | (
            {
                "seconds": one.seconds,
                "events": len(one.events),
                "seconds_in_events": in_events(one),
                "tracks": one.tracks,
                "kinds": kinds_text(counts_by_kind(Event(*row).kind for row in one.events)),
            }
            if one.views
            else {}
        )
        for video, one in done
    ]
    note = f"Busiest first. Click a row for its pictures, with those of its {MOST_PICTURES} largest events."
    videos = Table("Videos", rows, note * any(one.views for _, one in done), digits=1)
    warnings = [{"video": video.key, "warning": text} for video, one in done for text in one.notes]
    pictures = [(takeaway_path(video), one.views) for video, one in done]
    summary = Table(
        "Animals and objects",
        [
            {"video": video.key, **row} | {key: str(row[key]) for key in row.keys() & {"arena"}}
            for video, one in outcomes.done
            for row in one.summary
        ],
        digits=2,
    )
    write_page(
        folder,
        title,
        [failures_table(outcomes.failed), Table("Warnings", warnings), Gallery(videos, pictures), summary],
        notes,
    )
    if with_events:
        events = [
            {"video": video.key, **as_row(Event(*row))} for video, one in outcomes.done for row in one.events
        ]
        export_tables(folder, {"events": Table("Events", events), "summary": summary})
