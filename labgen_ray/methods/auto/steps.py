"""The optional steps of `auto`. All are on, except where a benchmark measures what one of them adds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Steps:
    shake: bool = True
    lighting: bool = True
    standstills: bool = True
    self_taught_priors: bool = True
    universal_priors: bool = True
    left_objects: bool = True
    refinement: bool = True


ALL_STEPS = Steps()
