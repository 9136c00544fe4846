"""The optional steps of `auto`. All are on, except where a benchmark measures what one of them adds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Steps:
    registration: bool = True
    lighting: bool = True
    standstills: bool = True
    judge: bool = True
    seams: bool = True
    swaying: bool = True
    refinement: bool = True
    small_things: bool = True


ALL_STEPS = Steps()
