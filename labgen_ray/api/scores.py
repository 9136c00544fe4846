"""Scores against a truth, and the searches that rest on them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from labgen_ray.api.keywords import Picture, SweepKeywords, with_keywords
from labgen_ray.core.arrays import Array
from labgen_ray.core.memory import memory_in_use
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.settings import checked, plain
from labgen_ray.datasets.given_masks import beside_given_labels
from labgen_ray.errors import SettingsError, warn_of
from labgen_ray.generation.machine import Budget, load_method
from labgen_ray.generation.options import Options
from labgen_ray.generation.single import open_for, subject_of
from labgen_ray.methods import names_where
from labgen_ray.methods.base import PixelMethod, Workbench
from labgen_ray.parameters.grid import PAPERS_S, Grid, GridSettings, cqm_grid
from labgen_ray.scoring import metrics
from labgen_ray.scoring.indicators import Indicators, indicators_of
from labgen_ray.scoring.metrics import Metrics
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.given_frames import as_picture
from labgen_ray.video.opening import VideoInput


def score_background(picture: Picture, truth: Picture, *other_truths: Picture) -> Metrics:
    """The six metrics of SBMnet's kit: `age`, `peps`, `pceps`, `msssim`, `psnr` and `cqm`.

    Args:
        picture: An array, a `Plate` or an image file.
        truth: The true background. Deep pictures are compared in 255ths of its range.
        other_truths: The one with the best MS-SSIM gives all six values.

    Example:
        >>> import numpy as np
        >>> truth = np.full((48, 64, 3), 100, np.uint8)
        >>> score_background(truth + 2, truth).age
        2.0
    """
    truths = [as_picture(one, "the truth") for one in (truth, *other_truths)]
    return metrics.score_background(as_picture(picture, "the picture"), truths)


def score_masks(masks: Iterable[ArrayLike], labels: Iterable[ArrayLike]) -> Indicators:
    """CDnet's indicators over one video: `recall`, `specificity`, `fpr`, `fnr`, `pwc`, `precision`, `f1`.

    Args:
        masks: One per frame: bool, 0 and 1, or foreground above half range.
        labels: One per frame: bool, 0 and 1, or CDnet's levels, of which 85 and 170 are not counted.

    Example:
        >>> import numpy as np
        >>> labels = np.zeros((3, 8, 8), bool)
        >>> labels[:, :4] = True
        >>> score_masks(np.ones_like(labels), labels).precision
        0.5
    """
    (indicators,) = indicators_of(beside_given_labels({"masks": masks}, labels), 1)
    return indicators


@dataclass(frozen=True)
class ParameterGrid:
    """What `sweep_parameters` found."""

    n: tuple[float, ...]
    s: tuple[int, ...]
    cqm: Array
    """In dB, with a row for each `n` and a column for each `s`."""

    @property
    def best(self) -> dict[str, float]:
        """As keywords for `generate_background`."""
        row, column = np.unravel_index(self.cqm.argmax(), self.cqm.shape)
        return {"n": self.n[row], "s": self.s[column]}


@with_keywords
def sweep_parameters(
    video: VideoInput,
    truth: Picture,
    method: str = "labgen_p",
    *,
    n: float | Iterable[float] = (*range(1, 11), math.inf),
    s: int = PAPERS_S,
    progress: Callable[[float], None] | None = None,
    **settings: Unpack[SweepKeywords],
) -> ParameterGrid:
    """One video's CQM at each of these N, and at every S up to `s`. Each N costs about one run.

    Args:
        video: As for `generate_background`.
        truth: The true background, as an array or an image file.
        method: "labgen_p", "semantic" or "custom".
        n: The window is about 1/N of the short side, or one pixel for inf.
        s: The most samples that are kept per pixel, up to 1,000.
        progress: Called with the share of the work that is done, from 0 to 1.
        {settings}

    Example:
        >>> import numpy as np
        >>> scene = np.random.default_rng(0).integers(0, 200, (48, 64, 3), np.uint8)
        >>> grid = sweep_parameters([255 - scene, *[scene] * 5], scene, n=[1, 3], s=4)
        >>> grid.cqm.shape, grid.best
        ((2, 4), {'n': 1.0, 's': 1})
    """
    asked = checked(GridSettings, {"n": plain(list(n) if isinstance(n, Iterable) else [n]), "s": plain(s)})
    options = Options.of(method, **settings)
    if not isinstance(options.method, PixelMethod):
        able = names_where(lambda kind: issubclass(kind, PixelMethod))
        raise SettingsError(f"the method {method} cannot be swept, only {', '.join(able)}")
    budget = Budget.of(options.memory_gb, baseline=memory_in_use())
    opened, budget = open_for(video, options, budget, is_read_again=True)
    truths = [opened.picture(truth, "the truth")]
    loaded, segmenter = load_method(options, budget)
    assert isinstance(loaded, PixelMethod)
    subject = replace(subject_of(opened), frames=WithoutBlanks(opened))
    bench = Workbench(segmenter, budget.tiles(opened.whole_shape()))
    with loaded.motion(subject, bench) as motion:
        shown = Progress(progress) if progress else SILENT
        cqm = cqm_grid(subject.frames, motion, truths, Grid(asked.n, asked.s), bench.tiles, shown)
    warn_of(options.notes() + subject.frames.notes(), depth=2)
    return ParameterGrid(asked.n, tuple(range(1, asked.s + 1)), cqm)
