"""A job's only video needs no Ray, which would take longer to start than most videos do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from labgen_ray.cluster.failures import Failure
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.methods.base import Workbench
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.recogniser import Recogniser
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import RecogniserSettings


@dataclass
class OwnProcess:
    """Stands for a `WorkerPool`."""

    segmenter: Segmenter
    recogniser: Recogniser | None = None

    def recognise(self, settings: RecogniserSettings) -> None:
        self.recogniser = Recogniser.in_process(settings)

    def measure[Item](self, length: Callable[[Item], int], videos: Sequence[Item]) -> list[int]:
        """0 for a video that fails."""
        done = self.map(lambda video, _: length(video), videos).done
        return [done[0][1] if done else 0]

    def map[Item, T](
        self,
        work: Callable[[Item, Workbench], T],
        videos: Sequence[Item],
        progress: Progress = SILENT,
        costs: Sequence[float] | None = None,
    ) -> Outcomes[Item, T]:
        (video,) = videos
        try:
            bench = Workbench(self.segmenter, TilePool(), progress, recogniser=self.recogniser)
            return Outcomes([(video, work(video, bench))], [])
        except Exception as error:
            (failure := Failure.of(error)).end_if_outage()
            return Outcomes([], [(video, failure.logged(video))])
        finally:
            progress.report(1)
