"""What every method is: its settings, what it needs, and how it gets a background."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import PrivateAttr

from labgen_ray.core.digest import digest
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.settings import Settings, WindowDivisor, checked, setting
from labgen_ray.scene.model import Scene
from labgen_ray.semantics.settings import DinoSettings, SegmenterSettings

if TYPE_CHECKING:
    from labgen_ray.core.arrays import Image, Shape
    from labgen_ray.core.frames import Subject
    from labgen_ray.core.tone import Viewer
    from labgen_ray.datasets.video import Video
    from labgen_ray.selection.motion import Motion
    from labgen_ray.selection.tiles import TilePool
    from labgen_ray.semantics.classes import Classes
    from labgen_ray.semantics.priors import Priors
    from labgen_ray.semantics.recogniser import Recogniser
    from labgen_ray.semantics.segmenter import Question, Segmenter


@dataclass(frozen=True)
class Workbench:
    """What a video is worked on with."""

    segmenter: Segmenter
    tiles: TilePool
    progress: Progress = SILENT
    for_motion: bool = False
    """Whether the detector goes on from the result."""
    recogniser: Recogniser | None = None


class Method(Settings):
    """A subclass's fields are its settings. It overrides `generate`, and whatever else is not true of it."""

    name: str
    needs_network: ClassVar[bool] = False
    gives_confidence: ClassVar[bool] = False
    knows_people: ClassVar[bool] = False
    """Whether it uses the recogniser on a burst of photographs."""
    runs_online: ClassVar[bool] = False
    """Only a `PixelMethod` can. It also says that the frames are read only once."""
    running_bytes: ClassVar[int] = 0
    """That it takes beside the tiles, while they are full."""

    _network: SegmenterSettings = PrivateAttr(default_factory=DinoSettings)
    _priors: Priors | None = None

    def generate(self, subject: Subject, bench: Workbench) -> Scene:
        raise NotImplementedError

    def early_bytes(self, shape: Shape) -> float:
        """That it comes to hold, on one core, before it fills the tiles."""
        return 0

    def run(self, subject: Subject, bench: Workbench) -> Scene:
        """`generate`, on the frames that are not blank."""
        from labgen_ray.video.blanks import WithoutBlanks

        frames = WithoutBlanks(subject.frames)
        background = self.generate(replace(subject, frames=frames), bench)
        return replace(background, notes=(*frames.notes(), *background.notes))

    def prepared(self, segmenter: SegmenterSettings | None = None) -> Self:
        """With what its settings name already read and checked: once, instead of for every video."""
        method, segmenter = self.model_copy(), segmenter or self._network
        method._network = segmenter
        method._priors = self.read_priors(segmenter.name)
        return method

    def unused(self, segmenter: SegmenterSettings) -> list[str]:
        """A warning, if a network was chosen for nothing."""
        for_any_network = {"device": "auto", "float32": False} if self.knows_people else {}
        if self.needs_network or segmenter.model_copy(update=for_any_network) == DinoSettings():
            return []
        return [f"the method {self.name} runs no segmenter, so the settings for one do nothing"]

    def read_priors(self, segmenter: str) -> Priors | None:
        return None

    def matched_to(self, classes: Classes) -> Self:
        """An error if its priors are for other classes."""
        return self.with_priors(self._priors and self._priors.matched_to(classes))

    def with_priors(self, priors: Priors | None) -> Self:
        method = self.model_copy()
        method._priors = priors
        return method

    @property
    def network(self) -> SegmenterSettings:
        return self._network

    @property
    def class_priors(self) -> Priors | None:
        return self._priors

    @property
    def needs_labels(self) -> bool:
        return False

    def trained_on(self, video: Video) -> bool:
        """Whether the video's own labels went into the priors."""
        from labgen_ray.datasets.video import plain_name

        if self._priors is None:
            return self.needs_labels
        if self._priors.classes.segmenter == "stated":
            return False
        if not self._priors.videos:  # the paper's, from videos of these two datasets that it does not name
            return video.dataset in ("sbi", "sbmnet")
        return plain_name(video.name) in {plain_name(name.rpartition("/")[2]) for name in self._priors.videos}

    def inputs(self) -> list[str]:
        """The paths of the files that it reads beside the video."""
        return []

    def stamp(self, key: str | None = None) -> str:
        """Changes when anything but the video does. With the video's `key`, its saved masks count too."""
        from labgen_ray.semantics.stamps import network_stamp

        priors = self._priors
        arrays = (
            [a.tobytes() for a in (priors.cv, priors.mp, priors.vocabulary) if a is not None]
            if priors
            else []
        )
        return digest((self.model_dump(), self.needs_network and network_stamp(self._network), arrays))

    def question(self, priors: Priors) -> Question:
        """What it asks the network, if it has one."""
        return priors, "cv"


class PixelMethod(Method):
    """Selects per pixel by a motion score, as in the paper. So its N and S can be swept."""

    n: WindowDivisor = setting(3, "the window is about 1/N of the short side, or one pixel for inf")

    def samples(self, *, very_short: bool) -> int:
        """Its S."""
        raise NotImplementedError

    def motion(self, subject: Subject, bench: Workbench) -> AbstractContextManager[Motion]:
        raise NotImplementedError

    def live_motion(
        self, frames: Iterable[Image], before: Sequence[Image], segmenter: Segmenter, view: Viewer
    ) -> Motion:
        """For those that run online. `before` holds the frame before these, if there is one."""
        raise NotImplementedError

    def generate(self, subject: Subject, bench: Workbench) -> Scene:
        from labgen_ray.selection.labgen_p import select_background

        with self.motion(subject, bench) as motion:
            s = self.samples(very_short=False)
            return Scene(
                select_background(subject.frames, motion, bench.tiles, n=self.n, s=s, progress=bench.progress)
            )

    @classmethod
    def variants(cls, given: Mapping[str, Any], universal_priors: str) -> Sequence[PixelMethod]:
        """Those that a sweep compares, from the settings that it was given."""
        return [checked(cls, {key: value for key, value in given.items() if key in cls.model_fields})]

    @property
    def variant(self) -> str:
        """Its name in a sweep."""
        return self.name


SAMPLES = "samples kept per pixel"
MAX_RECORDED_BYTES = 1e9
"""Of motion scores, kept on disk for a second reading."""
