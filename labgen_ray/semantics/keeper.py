"""The object inside a segmentation actor: it holds the network and answers three kinds of call."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from threading import Lock

import numpy as np
import torch
from cachetools import FIFOCache
from torch import Tensor

from labgen_ray.core.arrays import Array, Image, Plane
from labgen_ray.errors import ModelError
from labgen_ray.semantics import scores
from labgen_ray.semantics.classes import Classes
from labgen_ray.semantics.networks import Network, load_network
from labgen_ray.semantics.priors import ClassCounts
from labgen_ray.semantics.settings import AnyNetwork, DinoSettings, Score

GPU_BATCH_FEATURES, GPU_BATCH_CLASS_MAPS = 32, 4
_LOADING = Lock()
"""For all keepers: transformers changes torch's global state while it builds a model."""


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def _is_present(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_available() and (device.index or 0) < torch.cuda.device_count()
    return device.type == "cpu" or torch.backends.mps.is_available()


def _why(device: torch.device) -> str:
    if device.type != "cuda" or torch.cuda.is_available():
        return ""
    if not torch.version.cuda:
        return f", because this build of it ({torch.__version__}) has no CUDA"
    try:
        torch.cuda.init()
    except RuntimeError as error:
        return f", with its build for CUDA {torch.version.cuda} ({str(error).partition(chr(10))[0]})"
    return ""


class NetworkKeeper:
    """No answer depends on an earlier call, so a restarted actor is as good as the old one."""

    def __init__(self, settings: AnyNetwork) -> None:
        self._settings = settings
        self.device = best_device() if settings.device == "auto" else torch.device(settings.device)
        torch.get_num_threads()  # fixes the calling thread's own count, before `_outputs` lowers the default
        # The latest outputs, which come before any vocabulary or priors.
        self._cache: FIFOCache[object, Tensor] = FIFOCache(settings.cache_gb * 1e9, attrgetter("nbytes"))
        self._caching = Lock()
        self._largest_batch = GPU_BATCH_FEATURES
        self._network: Network | None = None

    def _loaded(self) -> Network:
        """By the first call, so that a failure reaches the caller as itself, not as a dead actor."""
        if self._network is None:
            with _LOADING:
                if not _is_present(self.device):
                    raise ModelError(
                        f"torch finds no device {self.device} on this machine{_why(self.device)}: choose cpu"
                    )
                self._network = self._network or load_network(self._settings, self.device)
        return self._network

    def describe(self) -> tuple[Classes, int]:
        """The classes, and how many frames a call should bring."""
        if self.device.type == "cpu":
            return self._loaded().classes, 1
        is_dino = isinstance(self._settings, DinoSettings)
        return self._loaded().classes, GPU_BATCH_FEATURES if is_dino else GPU_BATCH_CLASS_MAPS

    def features(self, frames: Sequence[Image]) -> list[Array]:
        return [output.cpu().numpy() for output in self._outputs(frames)]

    def count_classes(
        self, frames: Sequence[Image], labels: Sequence[Plane], vocabulary: Array | None
    ) -> list[ClassCounts]:
        return [
            scores.count_classes(scores.class_scores(output, vocabulary), frame_labels)
            for output, frame_labels in zip(self._outputs(frames), labels, strict=True)
        ]

    def motion_scores(
        self, frames: Sequence[Image], questions: Sequence[tuple[Array | None, Array, Score]]
    ) -> list[Array]:
        """A question is a vocabulary, the classes' priors and the kind of score."""
        return [
            np.stack(
                [
                    scores.motion_scores(scores.class_scores(output, words), priors, score)
                    for words, priors, score in questions
                ]
            )
            for output in self._outputs(frames)
        ]

    def _outputs(self, frames: Sequence[Image]) -> list[Tensor]:
        # One thread and one frame per call keep the CPU's rounding the same on any number of cores.
        torch.set_num_threads(1)
        keys = [(frame.shape, hashlib.sha256(frame.data).digest()) for frame in frames]
        with self._caching:
            known = {key: output for key in keys if (output := self._cache.get(key)) is not None}
        if missing := {key: frame for key, frame in zip(keys, frames, strict=True) if key not in known}:
            for key, output in zip(missing, self._run(list(missing.values())), strict=True):
                known[key] = output
                with self._caching, suppress(ValueError):  # larger than the whole cache
                    self._cache[key] = output
        return [known[key] for key in keys]

    def _run(self, frames: Sequence[Image]) -> list[Tensor]:
        """After running out of memory, batches stay at half the size that failed."""
        network = self._loaded()
        outputs: list[Tensor] = []
        while len(outputs) < len(frames):
            batch = frames[len(outputs) :][: self._largest_batch]
            try:
                outputs += network(torch.from_numpy(np.stack(batch)).to(self.device))
            except torch.OutOfMemoryError as error:
                if len(batch) == 1:
                    raise ModelError(
                        "the GPU has no room for one frame: lower cluster.segmenters or segmenter.size"
                    ) from error
                self._largest_batch = len(batch) // 2
        return outputs
