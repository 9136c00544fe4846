import runpy
import sys
from unittest.mock import patch

import pytest


def run_here(job, *arguments):
    """Run a job's command line in this process, and return its exit status."""
    with patch.object(sys, "argv", [job, *arguments]), pytest.raises(SystemExit) as stop:
        runpy.run_module(f"jobs.{job}", run_name="__main__")
    return stop.value.code
