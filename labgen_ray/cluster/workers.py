"""The actor that works on one video at a time."""

from collections.abc import Callable
from functools import partial
from itertools import count

import cv2
import ray

from labgen_ray.cluster.actors import ActorHost, start_tile_actor
from labgen_ray.cluster.failures import Failure
from labgen_ray.cluster.plan import Share
from labgen_ray.core.progress import Progress
from labgen_ray.methods.base import Workbench
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.recogniser import Recogniser
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.storage.outages import ride_out_outages

TILE_ACTOR_BYTES = 10**9
"""Of state. With its batches and the interpreter, an actor then stays below 2 GB."""
OWN_BYTES = TILE_ACTOR_BYTES // 2
"""Of state that the worker keeps itself: sending frames to an actor costs more than selecting from them."""


class VideoWorker:
    """Outlives a video, and so do its tile actors: starting a process costs more than a short video."""

    def __init__(self, tiles: int | None) -> None:
        cv2.setNumThreads(1)
        self._tiles = tiles
        self._tile_actors: list[ActorHost] = []
        self._done = 0.0

    def node(self) -> str:
        return ray.get_runtime_context().get_node_id()

    def run[Item, T](
        self,
        work: Callable[[Item, Workbench], T],
        video: Item,
        segmenter: Segmenter,
        recogniser: Recogniser | None,
        share: Share,
    ) -> tuple[T | None, Failure | None]:
        """The result, or why this video has none."""
        ride_out_outages()
        hosts = map(self._tile_actor, count())
        tiles = TilePool(
            tiles=self._tiles,
            memory=share.memory,
            cores=share.cores,
            tile_bytes=TILE_ACTOR_BYTES,
            own_bytes=0 if self._tiles else OWN_BYTES,
            new_host=partial(next, hosts),
        )
        try:
            return work(
                video, Workbench(segmenter, tiles, Progress(self._note_progress), recogniser=recogniser)
            ), None
        except ray.exceptions.RayError:
            raise  # no fault of the video: the driver runs it again
        except Exception as error:
            return None, Failure.of(error)
        finally:
            self._done = 0.0

    def share_done(self) -> float:
        return self._done

    def _note_progress(self, share: float) -> None:
        self._done = share

    def _tile_actor(self, index: int) -> ActorHost:
        if index == len(self._tile_actors):
            self._tile_actors.append(start_tile_actor())
        return self._tile_actors[index]
