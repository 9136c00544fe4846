"""What could not be read of a video: a little is reported, and much is refused."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from labgen_ray.errors import VideoError
from labgen_ray.storage.location import Location

MOST_LOST = 0.25
ACCEPTING = "--accept-truncated, or dataset.accept_truncated=true in a job, uses the readable part"


@dataclass
class Losses:
    """A video is read several times, and in parts. The reading that lost most speaks for it."""

    accept_any: bool = False
    _most: int = 0
    _notes: dict[str, str] = field(default_factory=dict)

    def judge(self, video: str, lost: int, total: int, detail: str) -> None:
        """`total` counts the lost frames too."""
        if lost <= 0:
            return
        damage = f"{video} is damaged: {lost} of {total} frames ({lost / total:.1%}) cannot be read"
        if lost > MOST_LOST * total and not self.accept_any:
            raise VideoError(f"{damage}; {detail}. {ACCEPTING}")
        if lost >= self._most:
            self._most, self._notes["damage"] = lost, f"{damage}, and were left out; {detail}"

    def judge_cut(self, problem: str) -> None:
        if not self.accept_any:
            raise VideoError(f"{problem}. {ACCEPTING}")
        self._notes["cut"] = problem

    def notes(self) -> list[str]:
        return list(self._notes.values())


def passed_over_notes(files: Sequence[Location]) -> list[str]:
    if not files:
        return []
    counted = f"{len(files)} files were" if files[1:] else "1 file was"
    return [f"{counted} passed over: {', '.join(map(str, files[:3]))}{', …' * bool(files[3:])}"]
