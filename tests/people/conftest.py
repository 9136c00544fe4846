import pytest

from labgen_ray.errors import ModelError
from tests.people.stand_in import ByColour


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def by_colour(monkeypatch):
    return ByColour().stand_in(monkeypatch)


@pytest.fixture
def no_model(monkeypatch):
    class Missing(ByColour):
        def describe(self):
            raise ModelError("cannot download the model: no route")

    return Missing().stand_in(monkeypatch)
