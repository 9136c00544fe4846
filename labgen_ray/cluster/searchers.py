"""The combination search's actors, and the nodes that have room for them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from labgen_ray.cluster.actors import ActorHost, HostActor
from labgen_ray.cluster.plan import live_nodes
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.combination.searcher import Evidence, Searcher, check_memory
from labgen_ray.errors import ClusterError, LabgenError, SettingsError


class SearchActor(HostActor):
    def __init__(self, evidence: Evidence, max_size: int, threads: int) -> None:
        self.guest = Searcher(evidence, max_size, threads)


def fitting_nodes(
    cluster: ClusterSettings, algorithms: int, max_size: int, videos: int, most_pixels: int
) -> dict[str, int]:
    """The CPUs of each node that has room for the table. Refuses the sweep if none has."""
    fitting = {}
    refusal: LabgenError = ClusterError("the cluster has no node with a CPU")
    for node in sorted(live_nodes(), key=lambda node: node.memory):
        if cpus := node.cpus:
            memory = cluster.memory_gb * 1e9 if cluster.memory_gb else node.memory
            try:
                check_memory(
                    memory,
                    algorithms=algorithms,
                    max_size=max_size,
                    videos=videos,
                    threads=cpus,
                    most_pixels=most_pixels,
                )
                fitting[node.id] = cpus
            except SettingsError as error:
                refusal = error
    if not fitting:
        raise refusal
    return fitting


@contextmanager
def searchers(evidence: Evidence, max_size: int, nodes: Mapping[str, int]) -> Iterator[list[ActorHost]]:
    """One actor per node, so that its threads share one table."""
    hosts: list[ActorHost] = []
    for node, cpus in nodes.items():
        actor = ray.remote(SearchActor).options(
            num_cpus=cpus,
            max_concurrency=cpus,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False),
        )
        hosts += [ActorHost(actor.remote(evidence, max_size, cpus))] * cpus
    try:
        yield hosts
    finally:
        for host in set(hosts):
            ray.kill(host.actor)
