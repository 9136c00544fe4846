"""Which dataset, and which of its videos."""

from typing import Literal

from labgen_ray.core.settings import Seconds, Settings, Text

Layout = Literal["sbmnet", "sbi", "cdnet", "folder", "demo", "cameras"]


class DatasetSettings(Settings):
    name: Layout
    root: Text | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    accept_truncated: bool = False
    pattern: Text | None = None
    timezone: Text = "UTC"
    late: Seconds = 2 * 3600
