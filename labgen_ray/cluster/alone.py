"""A job's only video needs no Ray, which would take longer to start than most videos do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from labgen_ray.cluster.failures import Failure
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.methods.base import Workbench
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.segmenter import Segmenter


@dataclass(frozen=True)
class OwnProcess:
    """Stands for a `WorkerPool`."""

    segmenter: Segmenter

    def measure[Item](self, length: Callable[[Item], int], videos: Sequence[Item]) -> list[int]:
        return [1] * len(videos)

    def map[Item, T](
        self,
        work: Callable[[Item, Workbench], T],
        videos: Sequence[Item],
        progress: Progress = SILENT,
        costs: Sequence[float] | None = None,
    ) -> Outcomes[Item, T]:
        (video,) = videos
        try:
            return Outcomes([(video, work(video, Workbench(self.segmenter, TilePool(), progress)))], [])
        except Exception as error:
            (failure := Failure.of(error)).end_if_outage()
            return Outcomes([], [(video, failure.logged(video))])
        finally:
            progress.report(1)
