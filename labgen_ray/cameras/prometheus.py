"""The alerts in Prometheus's text format, for node_exporter's textfile collector."""

from collections.abc import Collection, Mapping

from labgen_ray.cameras.attention import ALERTS

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def as_metrics(alerts: Mapping[str, Collection[str]], footage: Mapping[str, float | None], now: float) -> str:
    """Both are by camera."""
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
        ("cameras_run_timestamp_seconds", "When the run began."): [f" {now:.0f}"],
    }
    return "".join(
        f"# HELP labgen_{name} {meaning}\n# TYPE labgen_{name} gauge\n"
        + "".join(f"labgen_{name}{one}\n" for one in samples)
        for (name, meaning), samples in families.items()
    )
