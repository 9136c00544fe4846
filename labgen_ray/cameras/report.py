"""One row per camera, the most in need of attention first."""

import math
from collections.abc import Sequence
from typing import Any

from labgen_ray.cameras.catalogue import Camera, Schedule
from labgen_ray.cameras.update import Status
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.report.page import Gallery, export_tables, write_page
from labgen_ray.report.tables import Table
from labgen_ray.storage.location import Location
from labgen_ray.storage.names import results_path

BUMP_PIXELS, MUCH_CHANGED, MUCH_UNSURE = 1.5, 0.2, 0.1
HOUR = 3600


def write_camera_report(
    folder: Location, outcomes: Outcomes[Camera, Status], schedule: Schedule, now: float, notes: Sequence[str]
) -> Table:
    """Returns the cameras that need a look, for the terminal."""
    entries = sorted(
        ((*_assess(status, schedule, now), video.name, status) for video, status in outcomes.done),
        key=lambda entry: entry[0],
        reverse=True,
    )
    failed: list[dict[str, Any]] = [
        {"camera": video.name, "attention": f"failed: {cause}"} for video, cause in outcomes.failed
    ]
    rows = failed + [{"camera": name, **row} for _, row, name, _ in entries]
    pictures: list[tuple[str, list[str]]] = [("", [])] * len(failed)
    for *_, name, status in entries:
        pictures.append(
            (
                results_path(name),
                ["latest"] * bool(status.latest) + ["previous"] * bool(status.change or status.resized),
            )
        )
    table = Table(
        "Cameras", rows, "The most in need of attention first. Click a row for its pictures.", digits=2
    )
    export_tables(folder, {"cameras": table})
    write_page(folder, "Current backgrounds", [Gallery(table, pictures)], notes)
    keys = ("camera", "attention", "age_hours", "shift", "changed_area", "low_confidence")
    return Table(
        "Need a look", [{key: row.get(key) for key in keys} for row in rows if row["attention"]], digits=2
    )


def _assess(status: Status, schedule: Schedule, now: float) -> tuple[tuple[float, ...], dict[str, Any]]:
    """Its urgency, and its row."""
    change, age, newest = status.change, now - status.newest_footage, status.newest
    shift = math.hypot(change.shift_x, change.shift_y or 0) if change and change.shift_x is not None else None
    changed = change.changed_area if change else None
    reasons = {
        newest.flaw: bool(newest.flaw),
        "no recent footage": age > schedule.seconds + HOUR,
        "footage dated in the future": age < -HOUR / 2,
        "bumped": (shift or 0) >= BUMP_PIXELS,
        "new resolution": status.resized,
        "scene changed": (changed or 0) > MUCH_CHANGED,
        "low confidence": (newest.low_confidence or 0) > MUCH_UNSURE,
        "unreadable files": newest.skipped > 1,  # the newest may still be being written
    }
    row = {
        "attention": ", ".join(reason for reason, holds in reasons.items() if holds),
        "age_hours": age / HOUR,
        "low_confidence": newest.low_confidence,
        "shift": shift,
        "shift_x": change and change.shift_x,
        "shift_y": change and change.shift_y,
        "changed_area": changed,
        "latest": status.latest,
        "skipped_files": newest.skipped,
        "computed": status.computed,
    }
    return (*reasons.values(), (changed or 0) + (newest.low_confidence or 0), age), row
