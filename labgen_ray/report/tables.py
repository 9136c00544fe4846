"""One table for the terminal, the page, CSV and LaTeX. Names stay text in each."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from labgen_ray.core.text import legible

HEADINGS = {
    **{"age": "AGE", "peps": "pEPs %", "pceps": "pCEPs %", "msssim": "MS-SSIM", "psnr": "PSNR", "cqm": "CQM"},
    **{"f1": "F1", "tpr": "TPR", "fpr": "FPR", "fnr": "FNR", "pwc": "PWC", "n": "N", "s": "S"},
    **{"s_short": "S, very short", "cqm_short": "CQM, very short", "trained_priors": "trained the priors"},
}
MEANINGS = {
    "age": "the mean error, in grey levels; lower is better",
    "peps": "pixels that are off by more than 20 grey levels; lower is better",
    "pceps": "such pixels whose four neighbours are off too; lower is better",
    "msssim": "likeness of structure, up to 1; higher is better",
    "psnr": "closeness in grey, in dB; higher is better",
    "cqm": "closeness in colour, in dB; higher is better",
    "confidence": "how much of the scene was seen uncovered, up to 1; higher is better",
    "recall": "the share of the foreground that is found; higher is better",
    "precision": "the share of what is found that is foreground; higher is better",
    "specificity": "the share of the background that is left alone; higher is better",
    "fpr": "the share of the background that is taken for foreground; lower is better",
    "fnr": "the share of the foreground that is missed; lower is better",
    "pwc": "the percentage of pixels that are wrong; lower is better",
    "f1": "the harmonic mean of precision and recall, up to 1; higher is better",
    "average_ranking": "the mean rank over the six metrics; lower is better",
    "ranking_across_categories": "the mean place over the categories; lower is better",
}
PERCENTAGES = {"peps", "pceps"}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " ", "\r": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Mapping[str, Any]]
    note: str = ""
    digits: int = 4
    """For columns that have no custom of their own."""

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for row in self.rows for key in row))

    @property
    def shown(self) -> list[str]:
        """Without the columns that are empty throughout."""
        return [key for key in self.keys if any(self.text(row, key) for row in self.rows)]

    def label(self, key: str) -> str:
        return HEADINGS.get(key, key.replace("_", " ") if key.islower() else key)

    @property
    def legend(self) -> str:
        return " ".join(f"{self.label(key)}: {MEANINGS[key]}." for key in self.shown if key in MEANINGS)

    def is_numeric(self, key: str) -> bool:
        return any(type(row.get(key)) in (int, float) for row in self.rows)

    def text(self, row: Mapping[str, Any], key: str) -> str:
        match row.get(key):
            case None | False:
                return ""
            case True:
                return "yes"
            case float(value) if key == "n":
                return f"{value:g}"
            case float(value):
                short = key in PERCENTAGES or key.startswith(("age", "psnr", "cqm", "rank", "average_rank"))
                return f"{value * (100 if key in PERCENTAGES else 1):.{2 if short else self.digits}f}"
            case value:
                return legible(str(value))

    def to_csv(self) -> str:
        """With full precision. A spreadsheet would run a name that starts like a formula."""
        text = io.StringIO()
        keys = self.keys
        lines = chain[Sequence[Any]]([keys], ([row.get(key) for key in keys] for row in self.rows))
        csv.writer(text).writerows(
            [
                f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
                for cell in line
            ]
            for line in lines
        )
        return text.getvalue()

    def to_latex(self) -> str:
        keys = self.shown
        lines = [list(map(self.label, keys)), *([self.text(row, key) for key in keys] for row in self.rows)]
        head, *body = (" & ".join(cell.translate(_LATEX) for cell in line) + r" \\" for line in lines)
        columns = "".join("r" if self.is_numeric(key) else "l" for key in keys)
        opening = f"% {self.title}. {self.note}".rstrip(), rf"\begin{{tabular}}{{{columns}}}"
        return "\n".join([*opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


NOT_HELD_OUT = "A score on a video that trained the priors is not held out."


def failures_table(failed: Sequence[tuple[object, str]]) -> Table:
    return Table("Failed", [{"video": str(video), "cause": cause} for video, cause in failed])
