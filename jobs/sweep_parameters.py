"""Score every N and S on videos that have a true background."""

from typing import Annotated

from pydantic import BeforeValidator

from jobs._command_line import open_output, output_location, run_job
from jobs._datasets import SeveralDatasets
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.core.settings import Settings, Text
from labgen_ray.datasets.layouts import once_each
from labgen_ray.errors import DatasetError, SettingsError
from labgen_ray.methods import kind_named, names_where
from labgen_ray.methods.base import PixelMethod
from labgen_ray.parameters.cells import write_cells
from labgen_ray.parameters.driver import sweep_parameters
from labgen_ray.parameters.grid import PAPERS_N, PAPERS_S, Divisors, Grid, LargestS
from labgen_ray.parameters.report import RESULT_FILES, write_parameter_results
from labgen_ray.report.console import progress_bar, say, show_failures, show_table
from labgen_ray.semantics.settings import SegmenterSettings

OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


USUAL_METHODS = ("labgen_p", "semantic")


class SweptMethod(Settings):
    """Its other keys are the method's own."""

    model_config = Settings.model_config | {"extra": "allow"}
    name: str | None = None
    n: Annotated[Divisors, OneOrMore] | None
    s: LargestS | None


class SweepParametersSettings(SeveralDatasets):
    method: SweptMethod
    universal_priors: Text
    segmenter: SegmenterSettings
    cluster: ClusterSettings
    output: Text | None


def variants_of(settings: SweepParametersSettings) -> list[PixelMethod]:
    given = settings.method.model_dump(exclude={"name", "n", "s"}, exclude_none=True)
    variants: list[PixelMethod] = []
    for name in [settings.method.name] if settings.method.name else USUAL_METHODS:
        if not issubclass(kind := kind_named(name), PixelMethod):
            able = names_where(lambda other: issubclass(other, PixelMethod))
            raise SettingsError(f"method={name} cannot be swept, only {', '.join(able)}")
        variants += kind.variants(given, settings.universal_priors)
    for key in given.keys() - {key for one in variants for key in type(one).model_fields}:
        raise SettingsError(f"method.{key}: there is no such setting")
    return [one.prepared(settings.segmenter) for one in variants]


def main(settings: SweepParametersSettings) -> bool:
    videos, repeats = once_each(settings.videos())
    variants = variants_of(settings)
    grid = Grid(tuple(sorted(set(settings.method.n or PAPERS_N))), settings.method.s or PAPERS_S)
    location = output_location(settings.output, f"sweep_parameters/{settings.name}")
    files = ["cells.parquet", "grids/", *RESULT_FILES]
    with open_output(settings, location, settings.roots(), videos, files, ["grids"]) as output:
        with progress_bar(f"parameters on {settings.name}") as progress:
            outcomes = sweep_parameters(
                videos,
                output,
                variants=variants,
                grid=grid,
                cluster=settings.cluster,
                progress=progress,
            )
        notes = [f"left out {video}: {reason}" for video, reason in repeats]
        for video, found in outcomes.done:
            if len(found) < len(variants):
                needed = (
                    "no motion labels, for scene priors"
                    if found
                    else "no true background"
                    + ", or no motion labels" * all(v.needs_labels for v in variants)
                )
                notes.append(f"{'partly ' * bool(found)}left out {video}: it has {needed}")
        for note in notes:
            say(note)
        show_failures(outcomes.failed)
        if not (grids := [one for _, found in outcomes.done for one in found]):
            raise DatasetError("no video could be scored")
        write_cells(location / "cells.parquet", grids, grid)
        for table in write_parameter_results(location, grids, grid, outcomes.failed, notes):
            show_table(table)
    say(f"{len(grids) * grids[0].cqm.size:,} cells; see {location / 'report.html'}")
    return not outcomes.failed


if __name__ == "__main__":
    run_job("sweep_parameters", SweepParametersSettings, main)
