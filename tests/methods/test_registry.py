"""What follows from a method's one declaration."""

import inspect
from dataclasses import replace

import numpy as np
import pytest

from labgen_ray import OnlineBackground, generate_background
from labgen_ray.cli.main import main, make_parser
from labgen_ray.methods import METHODS
from labgen_ray.methods.auto import Auto
from labgen_ray.methods.semantic import Semantic
from labgen_ray.semantics.settings import DinoSettings
from labgen_ray.video.images import read_image
from tests.files import at, noise, save_video


@pytest.mark.parametrize("kind", METHODS.values())
def test_every_setting_is_a_flag_and_a_keyword_with_its_help(kind):
    shown, keywords = (
        " ".join(make_parser().format_help().split()),
        inspect.signature(generate_background).parameters,
    )
    for key, field in kind.model_fields.items():
        if key != "name":
            assert (key in keywords, f"-{key.replace('_', '-')} " in shown) == (True, True)
            assert field.description in generate_background.__doc__
            assert field.description[:20] in shown


def test_keywords_are_typed_and_unknown_ones_refused():
    assert inspect.signature(generate_background).parameters["accept_truncated"].annotation == bool | None
    with pytest.raises(TypeError, match="max_age"):
        generate_background(noise(), max_age=4)
    with pytest.raises(TypeError, match="crop"):
        OnlineBackground(crop=(0, 0, 1, 1))


def test_a_detector_and_its_options_in_the_tool(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "a.mkv", noise())
    detector = "examples.running_mean.RunningMean"
    assert (
        main(["a.mkv", "-v", "--method=custom", "-s2", f"--detector={detector}", '--options={"rate": 0.9}'])
        == 0
    )
    assert "about 6 frames of 48x32" in capsys.readouterr().err
    expected = generate_background(noise(), "custom", s=2, detector=detector, options={"rate": 0.9})
    assert np.array_equal(read_image(at("background.png")), expected)
    assert not np.array_equal(generate_background(noise(), "custom", s=2, detector=detector), expected)


def test_a_stamp_follows_what_the_result_depends_on():
    method = Semantic().prepared()
    others = [
        method.with_priors(replace(method.class_priors, cv=1 - method.class_priors.cv)),
        method.prepared(DinoSettings(float32=True)),
        Semantic(s=3).prepared(),
    ]
    assert len({one.stamp() for one in (method, *others)}) == 4
    assert method.stamp() == method.prepared(DinoSettings(cache_gb=9)).stamp()
    assert Auto().prepared().stamp() == Auto().prepared(DinoSettings(float32=True)).stamp()
