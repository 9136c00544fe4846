"""`python -m labgen_ray` is `labgen`."""

from labgen_ray.local.cli import run_and_exit

run_and_exit()
