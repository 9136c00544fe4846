"""A combination sweep's summary on the terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from labgen_ray.combination.strategies import STRATEGIES
from labgen_ray.combination.study import Study

TITLES = dict(zip(STRATEGIES, ("Majority Vote", "Prop. FG", "Averaged Bayes", "BKS"), strict=True))


def show_winners(study: Study) -> None:
    columns = {
        "best F1": {(one.combiner.strategy, one.size): one.indicators for one in study.winners},
        "without": {(one.combiner.strategy, one.size): one.indicators for one in study.without},
        "top n": {(one.combiner.strategy, one.size): one.indicators for one in study.top_n},
        "held out": {(one.strategy, one.size): one.indicators for one in study.held_out},
    }
    columns = {title: scores for title, scores in columns.items() if scores}
    table = Table(
        "n",
        Column("strategy", no_wrap=True),
        *(Column(title, no_wrap=True) for title in columns),
        Column("algorithms", overflow="fold"),
        box=box.SIMPLE,
    )
    for winner in study.winners:
        key = winner.combiner.strategy, winner.size
        f1s = (f"{scores[key].f1:.4f}" if key in scores else "" for scores in columns.values())
        table.add_row(str(winner.size), TITLES[key[0]], *f1s, Text(", ".join(winner.combiner.algorithms)))
    Console().print(table)
