"""The alerts in Prometheus's text format, for node_exporter's textfile collector."""

from collections.abc import Collection, Mapping
from typing import get_args

from labgen_ray.cameras.attention import ALERTS
from labgen_ray.semantics.settings import Kind

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def as_metrics(
    alerts: Mapping[str, Collection[str]],
    footage: Mapping[str, float | None],
    kinds: Mapping[str, Mapping[str, int] | None],
    now: float,
) -> str:
    """All three are by camera."""
    labels = {name: f'camera="{name.translate(_ESCAPES)}"' for name in sorted(alerts)}
    families = {
        ("camera_alert", "1 while the alert holds."): [
            f'{{{label},alert="{alert.replace(" ", "_")}"}} {int(alert in alerts[name])}'
            for name, label in labels.items()
            for alert in ALERTS
        ],
        ("camera_footage_timestamp_seconds", "When the newest recording began."): [
            f"{{{label}}} {time:.0f}" for name, label in labels.items() if (time := footage.get(name))
        ],
        ("camera_motion_events", "In the newest period, by kind."): [
            f'{{{label},kind="{kind}"}} {counts.get(kind, 0)}'
            for name, label in labels.items()
            if (counts := kinds.get(name)) is not None
            for kind in get_args(Kind)
        ],
        ("cameras_run_timestamp_seconds", "When the run began."): [f" {now:.0f}"],
    }
    return "".join(
        f"# HELP labgen_{name} {meaning}\n# TYPE labgen_{name} gauge\n"
        + "".join(f"labgen_{name}{one}\n" for one in samples)
        for (name, meaning), samples in families.items()
    )
