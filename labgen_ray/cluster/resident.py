"""One actor per node, whose threads share a large object."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ray
from ray._private.utils import estimate_available_memory
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from labgen_ray.cluster.actors import ActorHost, HostActor
from labgen_ray.cluster.plan import POLL_SECONDS, live_nodes
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.core.hosts import Host
from labgen_ray.errors import ClusterError, LabgenError, SettingsError
from labgen_ray.storage.outages import ride_out_outages

ATTEMPTS, LOOK_SECONDS = 10, 2


class SearchActor(HostActor):
    def __init__(self, build: Callable[[int], object], threads: int) -> None:
        ride_out_outages()
        self.guest = build(threads)


def local_memory(cluster: ClusterSettings) -> float:
    """What a private Ray would have."""
    return cluster.memory_gb * 1e9 if cluster.memory_gb else estimate_available_memory()


def fitting_nodes(cluster: ClusterSettings, check: Callable[[float, int], None]) -> dict[str, int]:
    """The CPUs of each node whose memory and CPUs pass `check`. Raises its refusal if none does."""
    if not any(node.cpus for node in live_nodes()):
        run_tasks(int, [()], cluster)  # brings a first node
    fitting = {}
    refusal: LabgenError = ClusterError("the cluster has no node with a CPU")
    for node in sorted(live_nodes(), key=lambda node: node.memory):
        if node.cpus:
            try:
                check(cluster.memory_gb * 1e9 if cluster.memory_gb else node.memory, node.cpus)
                fitting[node.id] = node.cpus
            except SettingsError as error:
                refusal = error
    if not fitting:
        raise refusal
    return fitting


class _Residents:
    def __init__(self, build: Callable[[int], object], nodes: Callable[[], Mapping[str, int]]) -> None:
        self._build, self._nodes, self._looked = build, nodes, -math.inf
        self._actors: dict[str, Any] = {}
        self._starting: dict[Any, list[Host]] = {}
        self._ready: list[Host] = []

    def __call__(self) -> Sequence[Host]:
        """One that is still building its object would hold up the others, and is left out."""
        while not self._ready or time.monotonic() - self._looked > LOOK_SECONDS:
            self._looked = time.monotonic()
            for node, cpus in self._nodes().items():
                if node not in self._actors:
                    here = NodeAffinitySchedulingStrategy(node, soft=False)
                    kind = ray.remote(SearchActor).options(
                        num_cpus=cpus, max_concurrency=cpus, scheduling_strategy=here
                    )
                    self._actors[node] = actor = kind.remote(self._build, cpus)
                    self._starting[self._actors[node].__ray_ready__.remote()] = [ActorHost(actor)] * cpus
            calls = list(self._starting)
            for call in (
                ray.wait(calls, num_returns=len(calls), timeout=0 if self._ready else POLL_SECONDS)[0]
                if calls
                else []
            ):
                ray.get(call)
                self._ready += self._starting.pop(call)
        return self._ready

    def stop(self) -> None:
        for actor in self._actors.values():
            ray.kill(actor)


def with_residents[T](
    work: Callable[[Callable[[], Sequence[Host]]], T],
    build: Callable[[int], object],
    nodes: Callable[[], Mapping[str, int]],
) -> T:
    """Run `work` with a function that gives a host per CPU, of nodes that join meanwhile too.

    `build` gets a node's CPUs. Work that loses a node is started again.
    """
    for attempt in range(1, ATTEMPTS + 1):
        hosts = _Residents(build, nodes)
        try:
            return work(hosts)
        except ray.exceptions.RayError as error:
            last = error
        finally:
            hosts.stop()
        time.sleep(attempt)  # Ray takes a while to notice a lost node
    raise ClusterError(f"searchers keep dying; the same command resumes. {last}") from last
