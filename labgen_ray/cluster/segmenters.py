"""A job's segmentation actors: shared ones on the GPUs, or else each node's own on its CPUs."""

import math
from collections.abc import Sequence

import ray

from labgen_ray.cluster.actors import ActorHost, start_segmentation_actor
from labgen_ray.cluster.plan import POLL_SECONDS, Node, Patience, live_nodes
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.semantics.settings import AnyNetwork


class Segmenters:
    def __init__(self, settings: AnyNetwork, cluster: ClusterSettings) -> None:
        self.settings, self._cluster = settings, cluster
        self._on_gpus: dict[ray.ObjectRef[None], ActorHost] = {}
        """By the call that shows that it has started."""
        self._by_node: dict[str, list[ActorHost]] = {}
        # Decided once: a video's result must not depend on when a GPU happened to join.
        self.use_gpus = settings.device.startswith("cuda") or (
            settings.device == "auto" and self._gpus(live_nodes()) > 0
        )

    def for_worker_on(self, node: Node, nodes: Sequence[Node]) -> list[ActorHost]:
        if self.use_gpus:
            return self._started_on_gpus(nodes)
        if node.id not in self._by_node:
            actors, threads = (self._cluster.segmenters, 1) if self._cluster.segmenters else node.segmenters
            self._by_node[node.id] = threads * [
                start_segmentation_actor(self.settings, node=node.id, threads=threads) for _ in range(actors)
            ]
        return self._by_node[node.id]

    def stop(self) -> None:
        for hosts in (self._on_gpus.values(), *self._by_node.values()):
            for host in set(hosts):
                ray.kill(host.actor)

    def _gpus(self, nodes: Sequence[Node]) -> int:
        return sum(node.gpus for node in nodes) if self._cluster.gpus is None else self._cluster.gpus

    def _started_on_gpus(self, nodes: Sequence[Node]) -> list[ActorHost]:
        per_gpu = self._cluster.segmenters or 1
        share = math.floor(1e4 / per_gpu) / 1e4  # Ray keeps four decimals, and the shares must fit one device
        while len(self._on_gpus) < max(1, self._gpus(nodes)) * per_gpu:
            host = start_segmentation_actor(self.settings, gpus=share)
            self._on_gpus[host.actor.__ray_ready__.remote()] = host
        patience, calls = Patience({"GPU": 1}, self._cluster), list(self._on_gpus)
        while not ray.wait(calls, timeout=POLL_SECONDS)[0]:
            patience.check(live_nodes())
        started = ray.wait(calls, num_returns=len(calls), timeout=0)[0]
        return [self._on_gpus[call] for call in started]
