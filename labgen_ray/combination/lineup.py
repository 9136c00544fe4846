"""Which of the algorithms at hand are combined, and which are only drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from labgen_ray.combination.counts import MAX_ALGORITHMS
from labgen_ray.combination.settings import SearchSettings
from labgen_ray.errors import SettingsError


@dataclass(frozen=True)
class Lineup:
    combined: tuple[str, ...]
    """The required ones first, which makes their selections one branch of the search."""
    everyone: tuple[str, ...]

    @classmethod
    def of(cls, available: Sequence[str], settings: SearchSettings) -> Lineup:
        for key in ("algorithms", "require", "compare"):
            if unknown := [name for name in getattr(settings, key) if name not in available]:
                raise SettingsError(f"{key}: masks has no '{unknown[0]}', only {', '.join(available)}")
        required, compared = set(settings.require), set(settings.compare)
        if both := required & compared:
            raise SettingsError(f"{min(both)} cannot be in both require and compare")
        if len(required) > settings.max_size:
            raise SettingsError(
                f"require names {len(required)} algorithms, but max_size is {settings.max_size}"
            )
        combined = (*sorted(required), *sorted(set(settings.algorithms or available) - required - compared))
        if not combined:
            raise SettingsError("compare leaves no algorithm to combine")
        if len(everyone := tuple(sorted({*combined, *compared}))) > MAX_ALGORITHMS:
            raise SettingsError(
                f"{len(everyone)} algorithms are more than {MAX_ALGORITHMS}: pick some with algorithms=[...]"
            )
        return cls(combined, everyone)
