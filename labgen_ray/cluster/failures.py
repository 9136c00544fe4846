"""A failure on a worker, as the driver gets it."""

import logging
import traceback
from dataclasses import dataclass

from labgen_ray.errors import LabgenError, UnreachableError, describe

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    cause: str
    trace: str = ""
    """Of an error that is not the input's fault."""
    is_outage: bool = False

    @classmethod
    def of(cls, error: Exception) -> Failure:
        return cls(
            describe(error),
            "" if isinstance(error, LabgenError) else "".join(traceback.format_exception(error)),
            isinstance(error, UnreachableError),
        )

    def end_if_outage(self) -> None:
        """The worker has waited long enough, and so would every other video."""
        if self.is_outage:
            raise UnreachableError(f"{self.cause}. The same command resumes")

    def logged(self, what: object) -> str:
        """Returns the cause."""
        _log.info("%s failed: %s", what, f"{self.cause}\n{self.trace}".strip())
        return self.cause
