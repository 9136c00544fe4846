"""The report of `jobs.estimate_priors`."""

from collections.abc import Sequence

import numpy as np

from labgen_ray.datasets.video import Video
from labgen_ray.report.charts import as_chart, new_figure
from labgen_ray.report.page import write_page
from labgen_ray.report.tables import Table, failures_table
from labgen_ray.semantics.priors import Priors
from labgen_ray.storage.location import Location

BARS = 30


def write_priors_report(
    folder: Location, priors: Priors, failed: list[tuple[Video, str]], notes: Sequence[str]
) -> None:
    labels = priors.classes.labels or [f"centre {index}" for index in range(len(priors.cv))]
    order = np.argsort(-priors.mp, kind="stable")
    shown = order[priors.mp_share[order] > 0][:BARS]
    with new_figure(1.2 + 0.22 * len(shown)) as figure:
        axes, places = figure.subplots(), np.arange(len(shown))
        axes.barh(places - 0.2, priors.cv[shown], 0.4, label="CV")
        axes.barh(places + 0.2, priors.mp[shown], 0.4, label="MP")
        axes.set_yticks(places, [labels[index] for index in shown])
        axes.set(xlabel="P(foreground | class)", xlim=(0, 1), ylim=(len(shown) - 0.4, -0.6))
        axes.legend(loc="lower right")
        chart = as_chart("priors", "The classes most likely to be foreground", figure)
    columns = {"CV": priors.cv, "MP": priors.mp, "share of pixels": priors.mp_share}
    rows = [{"class": labels[i], **{key: float(values[i]) for key, values in columns.items()}} for i in order]
    classes = Table("All classes", rows, "A class that was never seen has the overall share of foreground.")
    videos = Table("Counted on", [{"video": video} for video in priors.videos])
    write_page(
        folder, f"Priors for {priors.classes}", [failures_table(failed), chart, classes, videos], notes
    )
