"""Errors that a user can act on. Their message is shown without a traceback."""

import warnings
from collections.abc import Iterable


class LabgenError(Exception):
    """Base of every error that is about the input or the settings rather than the code."""


class SettingsError(LabgenError):
    """A setting is unknown or out of range."""


class DatasetError(LabgenError):
    """A dataset is missing or not laid out as expected."""


class VideoError(LabgenError):
    """A video, a frame or its labels cannot be used."""


class BadFileError(VideoError):
    """One of a video's several files cannot be used."""

    def __init__(self, message: str, file: str = "") -> None:
        super().__init__(message)
        self.file = file


class UnreadableError(VideoError):
    """An image is damaged, as opposed to whole and unusable."""


class NoViewError(VideoError):
    """The camera never stands still."""


class TooFewFramesError(VideoError):
    """The method needs more frames."""


class MaskError(LabgenError):
    """An algorithm's masks, their counts or a saved combiner cannot be used."""


class ModelError(LabgenError):
    """A segmentation model cannot be loaded."""


class PriorsError(LabgenError):
    """Priors cannot be read, or do not fit the segmenter."""


class ClusterError(LabgenError):
    """Ray cannot be started or joined."""


class StorageError(LabgenError, OSError):
    """A disk or a server failed or refused. It says nothing about the file's content."""


class MissingError(StorageError, FileNotFoundError):
    """There is no such file."""


class ArchivedError(StorageError):
    """It is in cold storage, and must be restored first."""


class UnreachableError(LabgenError):
    """The server does not answer. It is no `StorageError`, since no work can go on without that one file."""


class LabgenWarning(UserWarning):
    """The result stands, but part of the input did not go into it, or part of it is in doubt."""


def warn_of(notes: Iterable[str], depth: int = 1) -> None:
    """`depth` is how many of our calls lie between this one and the user's line."""
    for note in notes:
        warnings.warn(note, LabgenWarning, stacklevel=2 + depth)


def describe(error: BaseException) -> str:
    """One message for a summary; an unexpected error keeps its type, since its text may be bare."""
    return str(error) if isinstance(error, LabgenError) else f"{type(error).__name__}: {error}"
