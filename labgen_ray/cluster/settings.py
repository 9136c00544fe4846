"""Which Ray, and how much of it."""

from typing import Annotated

from pydantic import Field

from labgen_ray.core.settings import Count, Positive, Settings, Text

TileCount = Annotated[int, Field(strict=True, ge=1, le=128)]


class ClusterSettings(Settings):
    address: Text | None = None
    cpus: Count | None = None
    workers: Count | None = None
    gpus: Annotated[int, Field(strict=True, ge=0)] | None = None
    segmenters: Annotated[Count, Field(le=256)] | None = None
    memory_gb: Positive | None = None
    wait_minutes: Annotated[float, Field(gt=0)] = 10

    @property
    def joins(self) -> bool:
        return self.address not in (None, "local")
