"""The progress bar and the summaries on the terminal. Users' names are never read as markup."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import rich.table
from rich import box, progress
from rich.console import Console
from rich.text import Text

from labgen_ray.core.progress import Progress
from labgen_ray.core.text import legible
from labgen_ray.report.tables import Table

LOG_STEPS = 10
MOST_LINES = 200
"""Of a list or a table. The report has the rest."""


def say(text: str, *, problem: bool = False) -> None:
    Console(stderr=problem, soft_wrap=True).print(Text(legible(text), "red" if problem else ""))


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


def show_table(table: Table) -> None:
    if not table.rows:
        return
    if len(table.rows) > MOST_LINES:  # the last row may be a mean
        rows = [*table.rows[: MOST_LINES - 1], table.rows[-1]]
        table = replace(table, rows=rows, note=f"{table.note} {_more(table.rows)}".strip())
    keys = table.shown
    shown = rich.table.Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False, show_edge=False)
    for key in keys:
        width = max(len(table.text(row, key)) for row in table.rows) if table.is_numeric(key) else None
        shown.add_column(
            Text(table.label(key)), justify="right" if width else "left", overflow="fold", min_width=width
        )
    for row in table.rows:
        shown.add_row(*(Text(table.text(row, key)) for key in keys))
    Console().print(Text(f"\n{table.title}", "bold"), shown, Text(table.note, "dim"), crop=False)


def show_lines(lines: Sequence[str], *, problem: bool = False) -> None:
    if lines:
        say("\n".join([*lines[:MOST_LINES], *[_more(lines)] * (len(lines) > MOST_LINES)]), problem=problem)


def show_failures(failed: Sequence[tuple[object, str]]) -> None:
    show_lines([f"FAILED {video}: {cause}" for video, cause in failed], problem=True)


def _more(rows: Sequence[object]) -> str:
    return f"The report has {len(rows) - MOST_LINES:,} more."
