"""The settings of a job that takes one dataset or several."""

from labgen_ray.core.settings import Settings, Text
from labgen_ray.datasets.layouts import dataset_root, find_videos, pick
from labgen_ray.datasets.settings import DatasetSettings, Layout
from labgen_ray.datasets.video import Video
from labgen_ray.errors import SettingsError
from labgen_ray.storage.location import Location


class SeveralDatasets(Settings):
    dataset: DatasetSettings | None = None
    datasets: tuple[Layout, ...]
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    data: Text | None

    @property
    def name(self) -> str:
        return "+".join(dataset.name for dataset in self._chosen())

    def videos(self) -> list[Video]:
        found = [video for dataset in self._chosen() for video in find_videos(dataset, self.data)]
        return pick(found, self.include, self.exclude)

    def roots(self) -> list[Location]:
        return [dataset_root(dataset, self.data) for dataset in self._chosen()]

    def _chosen(self) -> list[DatasetSettings]:
        if bool(self.dataset) == bool(self.datasets):
            raise SettingsError(
                "choose one dataset with +dataset=sbi, or several with 'datasets=[sbi,cdnet]'"
            )
        return (
            [self.dataset]
            if self.dataset
            else [DatasetSettings(name=name) for name in dict.fromkeys(self.datasets)]
        )
