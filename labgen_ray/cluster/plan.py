"""How the cluster's CPUs and memory are shared out, as they are at the moment."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import ray

from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.errors import ClusterError

SEGMENTER_BYTES, SEGMENTER_THREAD_BYTES = 2e9, 1e9
"""Of a node's memory per CPU segmentation actor, and per frame in it: about twice what they take."""
SEGMENTER_THREADS = 4
"""An actor's threads share one import and one model, but also one interpreter lock."""
WORKER_BYTES = 1e9
POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Node:
    id: str
    cpus: int
    gpus: int
    memory: float

    @property
    def slots(self) -> int:
        """The videos that it has room for."""
        return min(self.cpus, max(1, int(self.memory / WORKER_BYTES)))

    @property
    def segmenters(self) -> tuple[int, int]:
        """The segmentation actors for its CPUs, and the threads of each."""
        fitting = self.memory / (SEGMENTER_BYTES + SEGMENTER_THREADS * SEGMENTER_THREAD_BYTES)
        actors = max(1, min(math.ceil(self.cpus / SEGMENTER_THREADS), int(fitting)))
        room = (self.memory / actors - SEGMENTER_BYTES) / SEGMENTER_THREAD_BYTES
        return actors, max(1, min(math.ceil(self.cpus / actors), int(room)))


@dataclass(frozen=True)
class Share:
    """Of its node, for one video's tiles."""

    cores: int
    memory: int


def live_nodes() -> list[Node]:
    alive = [(node["NodeID"], node["Resources"]) for node in ray.nodes() if node["Alive"]]
    return [
        Node(id, int(has.get("CPU", 0)), int(has.get("GPU", 0)), has.get("memory", 0)) for id, has in alive
    ]


def wanted_workers(nodes: Sequence[Node], settings: ClusterSettings, videos: int) -> int:
    """A cluster that may grow is asked for twice what it has: the rest waits, and calls the autoscaler."""
    slots = sum(node.slots for node in nodes)
    return min(videos, settings.workers or (2 * slots + 1 if settings.joins else slots))


def share_of(node: Node, nodes: Sequence[Node], workers: int, settings: ClusterSettings) -> Share:
    """Workers are spread evenly over the nodes."""
    neighbours = max(1, min(node.cpus, math.ceil(workers / max(1, sum(other.cpus > 0 for other in nodes)))))
    if workers >= sum(other.slots for other in nodes):
        neighbours = max(neighbours, node.slots)
    memory = (
        settings.memory_gb * 1e9 if settings.memory_gb else max(node.memory, WORKER_BYTES) / 2 / neighbours
    )
    return Share(max(1, node.cpus // neighbours), max(1, int(memory)))


class Patience:
    """Ray lets a request that no node can meet wait for ever. One that waits for a busy node may."""

    def __init__(self, request: Mapping[str, float], settings: ClusterSettings) -> None:
        self._request = request
        self._seconds = 60 * settings.wait_minutes if settings.joins else 0
        self._since = time.monotonic()

    def check(self, nodes: Sequence[Node]) -> None:
        totals = [{"CPU": node.cpus, "GPU": node.gpus, "memory": node.memory} for node in nodes]
        if any(all(has[key] >= amount for key, amount in self._request.items()) for has in totals):
            self._since = time.monotonic()
        elif time.monotonic() - self._since >= self._seconds:
            needs = " and ".join(
                f"{amount / 1e9:g} GB of memory" if key == "memory" else f"{amount:g} {key}"
                for key, amount in self._request.items()
            )
            waited = (
                f", and none came in cluster.wait_minutes={self._seconds / 60:g}" if self._seconds else ""
            )
            raise ClusterError(f"no node has {needs}{waited}")
