"""`python -m labgen_ray` is `labgen`."""

import sys

from labgen_ray.local.cli import main

sys.exit(main())
