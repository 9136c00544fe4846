"""The manual's links, and what it says of the imports and the kernels."""

import ast
import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
FEATURES = "generation motion cameras priors parameters combination evaluation"
LAYERS = [
    "__init__ __main__",
    "api cli",
    FEATURES,
    "cluster report",
    "detection",
    "methods tracking",
    "scene",
    "registration scoring semantics",
    "selection datasets",
    "simd video",
    "setups",
    "storage",
    "core",
    "errors",
]
"""Each imports only from the rows below it."""


def imports():
    for file in (PROJECT / "labgen_ray").rglob("*.py"):
        package = file.relative_to(PROJECT).parts[1].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield package, node.module.split(".")
            elif isinstance(node, ast.Import):
                yield from ((package, name.name.split(".")) for name in node.names)


def test_imports_run_one_way():
    depth = {name: index for index, layer in enumerate(LAYERS, 1) for name in layer.split()}
    arrows = {(ours, name[1]) for ours, name in imports() if name[0] == "labgen_ray" and name[1] != ours}
    assert ("cluster", "methods") in arrows
    assert not {(a, b) for a, b in arrows if depth[a] >= depth[b]}


def test_only_one_package_imports_ray_and_one_torch():
    users = {(name[0], ours) for ours, name in imports() if name[0] in ("ray", "torch", "hydra")}
    assert users == {("ray", "cluster"), ("torch", "semantics")}


def test_the_manuals_links_lead_somewhere():
    links = [
        (page, *link.partition("#")[::2])
        for page in [*PROJECT.glob("*.md"), *PROJECT.glob("[dk]*/*.md")]
        for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 30
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name}: {path}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


COMPILE_AND_CHECK = """
import json, llvmlite.binding as llvm, numpy as np
from labgen_ray.selection import digits, insertion, median
from labgen_ray.selection.temporal_median import temporal_median
from labgen_ray.selection.tiles import TilePool
from labgen_ray.core.frames import ArrayFrames
from tests import plain
from tests.files import noise
from tests.selection.test_selection import select

frames = noise(70, 4, 45)
scores = np.random.default_rng(0).integers(0, 9, frames.shape[:3], np.uint16)
assert np.array_equal(select(frames, scores, 1, 6), plain.background(frames, scores, 1, 6))
assert np.array_equal(temporal_median(ArrayFrames(frames), TilePool()), np.floor(np.median(frames, axis=0)))
kernels = insertion.insert_batch, median._find_medians, digits.count_digits
llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()
arm = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine(opt=3)

def for_arm(kernel):
    module = llvm.parse_assembly(kernel.inspect_llvm(kernel.signatures[0]))
    module.triple, module.data_layout = arm.triple, str(arm.target_data)
    return arm.emit_assembly(module)

print(json.dumps([[kernel.inspect_asm(kernel.signatures[0]), for_arm(kernel)] for kernel in kernels]))
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="it reads x86 assembly")
@pytest.mark.slow
def test_the_kernels_are_right_and_vectorised_on_the_oldest_x86_and_vectorised_on_arm(tmp_path):
    variables = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", COMPILE_AND_CHECK], env=variables, cwd=PROJECT)
    (selection, median, digits), on_arm = zip(*json.loads(output), strict=True)
    for wanted, assembly in zip(
        (r"umin\s+v\d+\.4s", r"cmhi\s+v\d+\.16b", r"cmeq\s+v\d+\.16b"), on_arm, strict=True
    ):
        assert re.search(wanted, assembly)
    assert ("pcmpgtd" in selection, "paddw" in median, "pcmpeqb" in digits) == (True, True, True)
    assert "ymm" not in selection + median + digits
