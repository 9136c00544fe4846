"""The progress bar and the summaries on the terminal. Users' names are never read as markup."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from labgen_ray.data.footage import Video
from labgen_ray.evaluation.metrics import Metrics, mean_over_categories
from labgen_ray.progress import Progress

LOG_STEPS = 10


def say(text: str, *, problem: bool = False) -> None:
    Console(stderr=problem, soft_wrap=True).print(Text(text, "red" if problem else ""))


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A live bar on stderr; in a log file, a line at every tenth of the work."""
    console = Console(stderr=True)
    bar = progress.Progress(
        progress.TextColumn(label, markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("time left"),
        progress.TimeRemainingColumn(),
        console=console,
        speed_estimate_period=600,
        disable=not console.is_terminal,
    )
    task = bar.add_task(label, total=1)
    logged = 0

    def report(share: float) -> None:
        nonlocal logged
        bar.update(task, completed=share)
        if not console.is_terminal and int(share * LOG_STEPS) > logged:
            logged = int(share * LOG_STEPS)
            console.print(bar.get_renderable())

    with bar:
        yield Progress(report)


def show_metrics(scores: Sequence[tuple[Video, Metrics]]) -> None:
    if not scores:
        return
    headers = (
        Column(name, justify="right") for name in ("AGE", "pEPs %", "pCEPs %", "MS-SSIM", "PSNR", "CQM")
    )
    table = Table(Column("video", overflow="fold"), *headers, box=box.SIMPLE)
    for video, metrics in scores:
        table.add_row(Text(video.key), *_cells(metrics))
    if len(scores) > 1:
        table.add_section()
        table.add_row("mean", *_cells(mean_over_categories((video.category, row) for video, row in scores)))
    Console().print(table)


def show_failures(failed: Sequence[tuple[Video, str]]) -> None:
    for video, cause in failed:
        say(f"FAILED {video}: {cause}", problem=True)


def _cells(m: Metrics) -> list[str]:
    values = [f"{value:.2f}" for value in (m.age, 100 * m.peps, 100 * m.pceps)]
    return [*values, f"{m.msssim:.4f}", f"{m.psnr:.2f}", f"{m.cqm:.2f}"]
