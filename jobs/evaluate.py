"""Score and rank finished backgrounds or masks, from this project or any other."""

from jobs._command_line import open_output, output_location, run_job
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.core.settings import Settings, Text
from labgen_ray.datasets.layouts import dataset_root, find_videos
from labgen_ray.datasets.mask_files import find_algorithms
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.errors import SettingsError
from labgen_ray.evaluation.driver import evaluate
from labgen_ray.evaluation.report import RESULT_FILES, write_evaluation
from labgen_ray.evaluation.sources import find_sources
from labgen_ray.report.console import progress_bar, say, show_table
from labgen_ray.storage.location import Location


class EvaluateSettings(Settings):
    dataset: DatasetSettings | None = None
    results: tuple[Text, ...]
    masks: Text | None
    published: bool
    cluster: ClusterSettings
    data: Text | None
    output: Text | None


def main(settings: EvaluateSettings) -> bool:
    if (dataset := settings.dataset) is None:
        raise SettingsError("choose a dataset: +dataset=demo, sbmnet, sbi, cdnet or folder")
    videos = find_videos(dataset, settings.data)
    places = [Location.parse(text) for text in settings.results]
    if settings.masks:
        places += find_algorithms(Location.parse(settings.masks)).values()
    if not places:
        raise SettingsError("give results=DIR, 'results=[DIR,DIR]', or masks=DIR with a folder per algorithm")
    sources = find_sources(places)
    location = output_location(settings.output, f"evaluate/{dataset.name}")
    with open_output(
        settings, location, [dataset_root(dataset, settings.data), *sources.values()], videos, RESULT_FILES
    ) as output:
        with progress_bar(f"scores on {dataset.name}") as progress:
            evaluation = evaluate(videos, sources, output, cluster=settings.cluster, progress=progress)
        notes = []
        if evaluation.left_out:
            lack = "labels of both foreground and background" if evaluation.of_masks else "a true background"
            notes.append(
                f"left out, for want of {lack}: {', '.join(video.key for video in evaluation.left_out)}"
            )
        missing = [
            f"MISSING from {method}: {video.key}: {cause}"
            for method, scores in evaluation.scores.items()
            for video, cause in scores
            if isinstance(cause, str)
        ]
        for table in write_evaluation(
            location, f"Scores on {dataset.name}", evaluation, settings.published, notes
        ):
            show_table(table)
    for line in missing:
        say(line, problem=True)
    say("\n".join([*notes, f"see {location / 'report.html'}"]))
    return not missing


if __name__ == "__main__":
    run_job("evaluate", EvaluateSettings, main)
