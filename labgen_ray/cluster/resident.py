"""One actor per node, whose threads share a large object."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import ray
from ray._private.utils import estimate_available_memory
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from labgen_ray.cluster.actors import ActorHost, HostActor
from labgen_ray.cluster.plan import live_nodes
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.core.hosts import Host
from labgen_ray.errors import ClusterError, LabgenError, SettingsError

T = TypeVar("T")

ATTEMPTS = 10


class SearchActor(HostActor):
    def __init__(self, build: Callable[[int], object], threads: int) -> None:
        self.guest = build(threads)


def local_memory(cluster: ClusterSettings) -> float:
    """What a private Ray would have."""
    return cluster.memory_gb * 1e9 if cluster.memory_gb else estimate_available_memory()


def fitting_nodes(cluster: ClusterSettings, check: Callable[[float, int], None]) -> dict[str, int]:
    """The CPUs of each node whose memory and CPUs pass `check`. Raises its refusal if none does."""
    run_tasks(int, [()], cluster)  # brings a first node to a cluster that has none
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


def with_residents(
    work: Callable[[Sequence[Host]], T],
    build: Callable[[int], object],
    nodes: Callable[[], Mapping[str, int]],
) -> T:
    """Run `work` on a host per CPU. `build` gets a node's CPUs. Work that loses a node is started again."""
    for attempt in range(1, ATTEMPTS + 1):
        hosts: list[ActorHost] = []
        try:
            for node, cpus in nodes().items():
                here = NodeAffinitySchedulingStrategy(node, soft=False)
                actor = ray.remote(SearchActor).options(
                    num_cpus=cpus, max_concurrency=cpus, scheduling_strategy=here
                )
                hosts += [ActorHost(actor.remote(build, cpus))] * cpus
            return work(hosts)
        except ray.exceptions.RayError as error:
            last = error
        finally:
            for host in set(hosts):
                ray.kill(host.actor)
        time.sleep(attempt)  # Ray takes a while to notice a lost node
    raise ClusterError(f"searchers keep dying; the same command resumes. {last}") from last
