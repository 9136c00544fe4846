"""How many workers and actors a cluster gets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from labgen_ray.settings import ClusterSettings

SEGMENTER_BYTES = 3e9
"""Of the cluster's memory per CPU segmentation actor: its own 1.3 GB, and as much again for the rest."""
WORKER_BYTES = 1e9


@dataclass(frozen=True)
class Plan:
    workers: int
    cores_per_worker: int
    memory_per_worker: int
    segmenters: int
    gpus_per_segmenter: float


def make_plan(resources: Mapping[str, float], settings: ClusterSettings, videos: int) -> Plan:
    """Every request in the plan can be met by `resources`, Ray's totals."""
    cpus = max(1, int(resources.get("CPU", 0)))
    gpus, memory = int(resources.get("GPU", 0)), resources.get("memory", 0)
    workers = min(videos, cpus, settings.workers or max(1, int(memory / WORKER_BYTES)))
    segmenters = settings.segmenters or gpus or max(1, min(cpus, int(memory / SEGMENTER_BYTES)))
    budget = settings.memory_gb * 1e9 if settings.memory_gb else max(memory, WORKER_BYTES) / 2 / workers
    return Plan(
        workers=workers,
        cores_per_worker=cpus // workers,
        memory_per_worker=max(1, int(budget)),
        segmenters=segmenters,
        # Rounded down, as Ray keeps four decimals and the shares must fit on one device.
        gpus_per_segmenter=math.floor(1e4 / math.ceil(segmenters / gpus)) / 1e4 if gpus else 0,
    )
