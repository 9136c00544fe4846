"""`python -m labgen_ray` is `labgen`."""

from labgen_ray.cli.main import run_and_exit

run_and_exit()
