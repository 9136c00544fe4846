"""Why a camera needs a look."""

from labgen_ray.cameras.catalogue import Camera, Schedule
from labgen_ray.cameras.periods import NO_VIEW
from labgen_ray.cameras.update import Status

MUCH_UNSURE, HOUR = 0.1, 3600
"""The share of a picture with leftovers that needs a look, and the seconds that footage may be late."""
ALERTS = (
    "failed",
    "storage failed",
    "no readable footage",
    "covered",
    "frozen",
    "clock went back",
    "no recent footage",
    "footage dated in the future",
    "moved",
    "out of focus",
    "new resolution",
    "changed",
    "no view",
    "low confidence",
    "files overlap in time",
    "unreadable files",
    "unavailable files",
)
"""The most urgent first."""


def alerts_of(camera: Camera, status: Status, schedule: Schedule, now: float) -> dict[str, str]:
    """Those that hold, each with its words."""
    newest, found = status.newest, dict[str, str]()
    for event in status.events:
        if not event.ended:
            words = (
                event.kind
                if event.kind in ("frozen", "out of focus", "new resolution")
                else event.detail or event.kind
            )
            found[event.kind] = ", ".join(filter(None, [found.get(event.kind), words]))
    if status.storage_failure:
        found["storage failed"] = f"storage failed: {status.storage_failure}"
    if lag := camera.clock_went_back:
        found["clock went back"] = (
            f"clock went back: new footage is dated {lag / HOUR:,.0f} h before earlier footage"
        )
    if newest and newest.flaw == NO_VIEW:
        found["no view"] = NO_VIEW
    plain = {
        "no recent footage": now - (status.newest_footage or 0) > schedule.seconds + HOUR,
        "footage dated in the future": camera.in_the_future,
        "low confidence": newest and (newest.low_confidence or 0) > MUCH_UNSURE,
        "files overlap in time": newest and newest.overlapping,
        "unreadable files": newest and newest.skipped > 1,  # the newest may still be being written
        "unavailable files": newest and newest.unavailable and not status.storage_failure,
    }
    found |= {alert: alert for alert, holds in plain.items() if holds}
    return {alert: found[alert] for alert in ALERTS if alert in found}
