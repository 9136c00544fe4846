"""The Ray form of a host, and the two kinds of actor that methods use."""

from dataclasses import dataclass
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from labgen_ray.selection.strips import TileKeeper
from labgen_ray.semantics.settings import AnyNetwork

SEGMENTER_RETRIES = 5


@dataclass(frozen=True)
class ActorCall:
    reference: Any

    def result(self) -> Any:
        try:
            return ray.get(self.reference)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None


@dataclass(frozen=True)
class ActorHost:
    actor: Any

    def submit(self, method: str, *args: Any) -> ActorCall:
        return ActorCall(self.actor.call.remote(method, *args))


class HostActor:
    """Each kind is a class of its own, which names its process."""

    guest: Any

    def call(self, method: str, *args: Any) -> Any:
        return getattr(self.guest, method)(*args)


class TileActor(HostActor):
    def __init__(self) -> None:
        self.guest = TileKeeper()


class SegmentationActor(HostActor):
    def __init__(self, settings: AnyNetwork) -> None:
        from labgen_ray.semantics.keeper import NetworkKeeper  # no other process pays for importing torch

        # A GPU that was paid for must be used: torch would otherwise fall back to one CPU thread.
        is_on_gpu = bool(ray.get_gpu_ids()) and settings.device == "auto" and settings.name != "custom"
        self.guest = NetworkKeeper(settings.model_copy(update={"device": "cuda"}) if is_on_gpu else settings)


# Neither kind reserves a CPU. They only work while a video's worker, which does reserve one, waits for
# them, and a reservation that cannot be met would hang for ever.


def start_tile_actor() -> ActorHost:
    """On the caller's node. Never restarted: it would come back without its state."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    return ActorHost(ray.remote(TileActor).options(num_cpus=0, scheduling_strategy=here).remote())


def start_segmentation_actor(
    settings: AnyNetwork, *, gpus: float = 0, node: str | None = None, threads: int = 1
) -> ActorHost:
    """Always restarted. A call that runs out of retries fails the video's attempt, not the job."""
    actor = ray.remote(SegmentationActor).options(
        num_cpus=0,
        num_gpus=gpus,
        scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False) if node else "SPREAD",
        max_concurrency=threads,
        max_restarts=-1,
        max_task_retries=SEGMENTER_RETRIES,
    )
    return ActorHost(actor.remote(settings))
