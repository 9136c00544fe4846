"""One row per camera, the most in need of attention first, and one per event."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from labgen_ray.cameras.attention import ALERTS, HOUR, alerts_of
from labgen_ray.cameras.catalogue import Camera, Schedule
from labgen_ray.cameras.prometheus import as_metrics
from labgen_ray.cameras.state import CameraEvent, Change
from labgen_ray.cameras.update import Status
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.report.page import Gallery, View, export_tables, table_files, write_page
from labgen_ray.report.tables import Table
from labgen_ray.storage.location import Location
from labgen_ray.storage.names import results_path
from labgen_ray.tracking.events import kinds_text

CAMERA_TABLES = (*table_files("cameras", "history"), "cameras.prom")
SHOWN = ("camera", "attention", "age_hours", "shift", "changed_area", "low_confidence")
BEFORE_AND_AFTER: list[View] = [("views/before.jpg", "Before"), ("views/after.jpg", "When it began")]


def write_camera_report(
    folder: Location, outcomes: Outcomes[Camera, Status], schedule: Schedule, now: float, notes: Sequence[str]
) -> Table:
    """Returns the cameras that need a look, for the terminal."""
    statuses = {camera.name: status for camera, status in outcomes.done}
    alerts = {camera.name: alerts_of(camera, status, schedule, now) for camera, status in outcomes.done}
    alerts |= {camera.name: {"failed": f"failed: {cause}"} for camera, cause in outcomes.failed}
    names = sorted(alerts, key=lambda name: ([alert not in alerts[name] for alert in ALERTS], name))
    rows = [
        {"camera": name, "attention": ", ".join(alerts[name].values()), **_figures(statuses.get(name), now)}
        for name in names
    ]
    pictures = [(results_path(name), _views(statuses.get(name))) for name in names]
    brief = [{key: row.get(key) for key in (*SHOWN, "motion_events", "motion_kinds")} for row in rows]
    history, events = _history(statuses)
    export_tables(folder, {"cameras": Table("Cameras", rows, digits=2), "history": history})
    footage = {name: status.newest_footage for name, status in statuses.items()}
    kinds = {name: one.newest.motion_kinds for name, one in statuses.items() if one.newest}
    (folder / "cameras.prom").write_text(as_metrics(alerts, footage, kinds, now))
    note = "The most in need of attention first. Click a row for its pictures."
    sections = [Gallery(Table("Cameras", brief, note, digits=2), pictures), *events]
    write_page(folder, "Cameras and their events", sections, notes)
    return Table("Need a look", [row for row in brief if row["attention"]], digits=2)


def _views(status: Status | None) -> list[View]:
    return ["latest", *["previous"] * status.has_previous] if status and status.latest else []


def _figures(status: Status | None, now: float) -> dict[str, Any]:
    if status is None:
        return {}
    change, newest = status.change or Change(), status.newest
    return {
        "age_hours": status.newest_footage and (now - status.newest_footage) / HOUR,
        "low_confidence": newest and newest.low_confidence,
        "shift": None if change.shift_x is None else math.hypot(change.shift_x, change.shift_y or 0),
        **change.model_dump(),
        "latest": status.latest,
        "skipped_files": newest and newest.skipped,
        "motion_events": newest and newest.motion_events,
        "motion_kinds": kinds_text((newest and newest.motion_kinds) or {}),
        "computed": status.computed,
    }


def _history(statuses: Mapping[str, Status]) -> tuple[Table, list[Gallery]]:
    """Those that hold first, and then the newest."""
    events = [(name, event) for name, status in statuses.items() for event in status.events]
    events.sort(key=lambda pair: (not pair[1].ended, pair[1].began), reverse=True)
    rows = [_row(name, event) for name, event in events]
    pictures = [
        (f"{results_path(name)}/{event.folder}", BEFORE_AND_AFTER * event.has_pictures)
        for name, event in events
    ]
    brief = [
        {
            "camera": row["camera"],
            "event": f"{row['kind']}: {row['detail']}"
            if row["detail"] and row["kind"] != "changed"
            else row["detail"] or row["kind"],
            "began": _readable(row["began"]),
            "ended": " ".join([_readable(row["ended"]), f"({row['outcome']})" * bool(row["outcome"])])
            if row["ended"]
            else "still holds",
        }
        for row in rows
    ]
    note = "Times are in UTC, and name the first period that shows it, or no longer does."
    return Table("History", rows), [Gallery(Table("History", brief, note), pictures)] * bool(rows)


def _row(camera: str, event: CameraEvent) -> dict[str, Any]:
    place = dict(zip(("left", "top", "width", "height"), event.box or (None,) * 4, strict=True))
    facts = event.model_dump(include={"kind", "began", "detail", "ended", "outcome"})
    pictures = f"{results_path(camera)}/{event.folder}/views" * event.has_pictures
    return {"camera": camera, **facts, "holds": not event.ended, **place, "pictures": pictures}


def _readable(period: str) -> str:
    return f"{period[:10]} {period[11:13]}:{period[13:15]}"
