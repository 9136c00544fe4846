from labgen_ray.storage.scanning import Scanner
from tests.files import at, link


def test_a_link_that_leads_nowhere_stops_no_listing(tmp_path):
    (tmp_path / "folder").mkdir()
    for name, target in {"dangling": "nowhere", "linked": "folder", "loop": "loop"}.items():
        link(tmp_path / name, target)
    files, folders = ([one.name for one in some] for some in at(tmp_path).contents())
    assert (files, folders) == (["dangling", "loop"], ["folder", "linked"])
    assert [one.path for one in Scanner(at(tmp_path)).scan()] == files
