"""The manual's examples."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pyarrow.csv
import pytest

from jobs._command_line import check_settings
from labgen_ray.cli.main import make_parser
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at
from tests.scenes import STREET, error
from tests.servers import PROJECT
from tools import settings_page

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(pages, language):
    texts = (page.read_text(encoding="utf-8") for page in pages)
    return [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


def commands(start):
    lines = "".join(blocks(PAGES, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.startswith(start)]


def test_the_tutorial_and_every_python_example_run(tmp_path, dino):
    (tmp_path / "examples").symlink_to(PROJECT / "examples")
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = "".join(blocks([PROJECT / "docs/tutorial.md"], "sh"))
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=variables, check=True)
    subprocess.run(
        [sys.executable, "-c", "".join(blocks(PAGES, "python"))], cwd=tmp_path / "tutorial", check=True
    )
    for name in ("background.png", "plate.png", "backgrounds/street/background.png"):
        assert error(read_image(at(tmp_path / "tutorial" / name)), STREET) < 4
    flies = pyarrow.csv.read_csv(tmp_path / "tutorial/summary.csv").to_pylist()
    assert [(fly["seen_share"], fly["distance_cm"] > 5) for fly in flies] == [(1, k != 3) for k in range(6)]
    fixed = read_image(at(tmp_path / "tutorial/fixed.tif"))
    assert error(fixed[110:138, 160:180] // 257, STREET[110:138, 160:180]) < 12


def test_the_page_of_settings_is_current():
    written = settings_page.PAGE.read_text(encoding="utf-8")
    assert written == settings_page.page(), "run: python -m tools.settings_page"


def test_the_tools_other_examples_have_valid_flags():
    lines = commands("labgen ")
    assert len(lines) > 8
    for words in lines:
        assert make_parser().parse_args(words[1:]).videos


@pytest.mark.slow
def test_the_jobs_other_examples_have_valid_settings(monkeypatch):
    """Their data is not here, so each stops once its settings are checked."""

    def check_and_stop(*arguments):
        check_settings(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr("jobs._command_line.check_settings", check_and_stop)
    lines = commands("python -m jobs.")
    assert len(lines) > 20
    for words in lines:
        assert run_here(words[2].removeprefix("jobs."), *words[3:]) == 130, words
