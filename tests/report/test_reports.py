"""The reports, in a real browser."""

import pickle
import shutil

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from labgen_ray.core.outcomes import Outcomes
from labgen_ray.datasets.video import Video
from labgen_ray.generation.outcome import Generated
from labgen_ray.generation.report import write_generation_report
from labgen_ray.report.console import show_table
from labgen_ray.report.page import write_page
from labgen_ray.report.tables import Table
from labgen_ray.scoring.metrics import Metrics
from tests.commands import run_here
from tests.files import at, save_image
from tests.scenes import STREET, save_demo

HOSTILE = "<img src=x onerror=alert(1)> \"'&#?%20{{7*7}}"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a report, and fails on an error, a dialog, or a request outside its folder."""
    problems, context = [], browser.new_context(offline=True)

    def open_report(folder, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: problems.append(message.text))
        for event in ("pageerror", "dialog", "requestfailed"):
            page.on(event, problems.append)
        page.on("request", lambda one: one.url.startswith(folder.as_uri()) or problems.append(one.url))
        page.goto((folder / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_report
    assert not problems
    context.close()


@pytest.fixture(scope="module")
def reports(ray_cluster, tmp_path_factory):
    root = tmp_path_factory.mktemp("reports")
    for name, truth in (("video 9", STREET), ("video 10", STREET // 2), (HOSTILE, 255 - STREET)):
        save_demo(root / "sbi" / name, [0, 60, 120, 150])
        save_image(root / "sbi" / name / "GT_a.png", truth)
    sbi = "+dataset=sbi", f"data={root}"
    classes = "segmenter=custom", "segmenter.model=examples.colour_classes.ColourClasses"
    for job, arguments in {
        "generate_all": (*sbi, "method=labgen_p", "diagnostics=true"),
        "estimate_priors": (*sbi, *classes),
        "sweep_parameters": (*sbi, "method=labgen_p", "method.s=3"),
        "evaluate": (*sbi, f"results={root}/generate_all", "published=true"),
        "sweep_combinations": ("+dataset=demo", "max_size=2"),
        "apply_combination": (
            f"combiner={root}/sweep_combinations/winners/bks_2.json",
            f"masks={root}/sweep_combinations/demo/masks",
        ),
    }.items():
        assert run_here(job, *arguments, f"output={root / job}") == 0
    return root


def column(table, index):
    return table.locator(f"tbody > tr:first-child > td:nth-child({index})").all_inner_texts()


def test_videos_come_worst_first_and_sort(reports, visit):
    table = visit(reports / "generate_all").locator("table").last
    assert column(table, 2) == [HOSTILE, "video 10", "video 9"]
    table.get_by_role("button", name="video").click()
    assert column(table, 2) == [HOSTILE, "video 9", "video 10"]
    for descending in (False, True):
        table.get_by_role("button", name="CQM").click()
        assert column(table, 3) == sorted(column(table, 3), key=float, reverse=descending)


@pytest.mark.parametrize("width", [1280, 375])
def test_the_slider_goes_from_the_truth_to_the_background(reports, visit, width):
    page = visit(reports / "generate_all", width)
    expect(page.locator(".views img")).to_have_count(7)
    page.wait_for_function("[...document.querySelectorAll('.views img')].every(image => image.naturalWidth)")
    skies = []
    for share in ("0", "100"):
        page.get_by_role("slider").fill(share)
        shot = cv2.imdecode(
            np.frombuffer(page.locator(".compare div").screenshot(), np.uint8), cv2.IMREAD_COLOR_RGB
        )
        skies.append(shot[3, shot.shape[1] // 2])
    assert np.array(skies) == pytest.approx(np.array([255 - STREET[0, 0], STREET[0, 0]]), abs=12)
    page.locator(".open").first.click()
    expect(page.locator(".views")).to_have_count(0)


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.parametrize(
    ("job", "pictures"),
    [
        ("estimate_priors", 1),
        ("sweep_parameters", 2),
        ("sweep_combinations", 3),
        ("evaluate", 6),
        ("apply_combination", 0),
    ],
)
def test_every_job_writes_a_report(reports, visit, job, pictures, width):
    page = visit(reports / job, width)
    page.wait_for_function(f"[...document.images].filter(image => image.naturalWidth).length == {pictures}")
    assert (HOSTILE in page.inner_text("body")) == ("combination" not in job)
    page.locator("th").first.click()
    expect(page.locator("th").first).to_have_attribute("aria-sort", "ascending")


def test_a_thousand_videos_load_only_the_pictures_in_view(visit, tmp_path):
    done = []
    for index in range(1000):
        save_image(tmp_path / f"{index}/views/thumbnail.jpg", STREET[:8, :8])
        done.append(
            (
                Video("sbi", "", str(index), None),
                Generated(Metrics(*[float(index)] * 6), False, 1.0, ["thumbnail"], [], "auto", ""),
            )
        )
    write_generation_report(at(tmp_path), "many", Outcomes(done, []), [])
    page = visit(tmp_path)
    assert page.evaluate("document.images.length") == 1000
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") < 200


def test_a_long_table_is_cut_on_the_page_and_whole_beside_it(tmp_path, capsys):
    table = Table("The videos", [{"video": f"={index}."} for index in range(2500)])
    write_page(at(tmp_path), "T", [table])
    page = (tmp_path / "report.html").read_text()
    assert ("=1999." in page, "=2000." in page, "All are in report.the_videos.csv" in page) == (
        True,
        False,
        True,
    )
    assert (tmp_path / "report.the_videos.csv").read_text().split()[1:] == [f"'={k}." for k in range(2500)]
    write_page(at(tmp_path), "T", [Table("The videos", table.rows[:5])])
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    show_table(table)
    shown = capsys.readouterr().out
    assert ("=2499." in shown, "=300." in shown, "2,300 more" in shown) == (True, False, True)


def test_the_results_of_many_videos_share_their_texts():
    one = Generated(None, False, 0.5, ["thumbnail"], [], "auto", "recipe")
    first, second = (pickle.loads(pickle.dumps(one)) for _ in range(2))
    assert (first.confidence, first.views, first.recipe) == (0.5, ("thumbnail",), "recipe")
    assert first.views is second.views


def test_a_page_says_what_its_metrics_mean(tmp_path):
    write_page(at(tmp_path), "T", [Table("T", [{"video": "a", "age": 1.0, "cqm": 30.0}])])
    page = (tmp_path / "report.html").read_text()
    assert ("AGE: the mean error" in page, "in dB; higher is better" in page, "F1" in page) == (
        True,
        True,
        False,
    )
