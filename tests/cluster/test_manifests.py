"""The Kubernetes manifests, against KubeRay's schemas."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import ray
import s3fs
import yaml
from huggingface_hub.constants import HF_HOME

from labgen_ray.cluster.startup import isolation
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, save_video
from tests.scenes import STREET, error, street_frames
from tests.servers import PROJECT, free_ports, listens, wait_for


def build(name):
    if not shutil.which("kustomize"):
        pytest.skip("kustomize is not installed")
    text = subprocess.check_output(["kustomize", "build", PROJECT / "k8s" / name])
    return {resource["kind"]: resource for resource in yaml.safe_load_all(text)}


def strict(schema):
    """Unknown fields are errors."""
    if isinstance(schema, dict):
        schema = {
            key: {name: strict(one) for name, one in value.items()} if key == "properties" else strict(value)
            for key, value in schema.items()
        }
        return {"additionalProperties": False, **schema} if "properties" in schema else schema
    return [strict(one) for one in schema] if isinstance(schema, list) else schema


@pytest.mark.parametrize(("name", "kind"), [("cluster", "RayCluster"), ("job", "RayJob")])
def test_the_manifests_are_valid_and_unprivileged(shared, name, kind):
    resources = build(name)
    assert set(resources) == {kind}
    schema = json.loads((shared / f"kuberay/{kind.lower()}.schema.json").read_text())
    validator, spec = jsonschema.Draft4Validator(strict(schema)), resources[kind]["spec"]
    validator.validate(resources[kind])
    assert not validator.is_valid(resources[kind] | {"spec": spec | {"misspelt": 1}})

    cluster = spec.get("rayClusterSpec", spec)
    assert cluster["authOptions"] == {"mode": "token"}
    assert cluster["rayVersion"].split(".")[:2] == ray.__version__.split(".")[:2]
    offered = {
        one["groupName"]: one.get("rayStartParams", {}).get("num-cpus") for one in cluster["workerGroupSpecs"]
    }
    assert offered == {"cpu": None, "gpu": "0"}
    pods = [group["template"] for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"])]
    for pod in pods + [spec["submitterPodTemplate"] for _ in range(kind == "RayJob")]:
        (container,) = pod["spec"]["containers"]
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        assert {"cpu", "memory"} <= set(container["resources"]["limits"])
        assert container["image"] in (PROJECT / "k8s/Dockerfile").read_text()


def test_the_scheduled_command_is_a_valid_job(tmp_path, capsys):
    resources = build("cameras")
    (container,) = resources["CronJob"]["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    assert f"//{resources['RayCluster']['metadata']['name']}-head-svc:" in " ".join(container["command"])
    timeout, grace, seconds, python, flag, job, *arguments = container["args"]
    assert (timeout, python, flag) == ("timeout", "python", "-m")
    schedule = resources["CronJob"]["spec"]
    deadline = schedule["jobTemplate"]["spec"]["activeDeadlineSeconds"]
    assert int(seconds) + int(grace.partition("=")[2]) < deadline < 3600 - schedule["startingDeadlineSeconds"]
    (tmp_path / "in").mkdir()
    places = f"dataset.root={tmp_path}/in", f"output={tmp_path}/out"
    assert run_here(job.removeprefix("jobs."), *arguments, *places) == 2
    assert "no video in" in capsys.readouterr().err


def test_ray_job_submit_runs_the_entry_point(s3, dino, tmp_path):
    entry_point = build("job")["RayJob"]["spec"]["entrypoint"]
    save_video(tmp_path / "street.mkv", street_frames(24))
    s3fs.S3FileSystem().put_file(tmp_path / "street.mkv", "videos/clips/street.mkv")
    port, dashboard = free_ports(2)
    with isolation() as scratch_home:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        variables = os.environ | scratch_home | {"PATH": path, "HF_HOME": HF_HOME}
        start = f"ray start --head --block --num-cpus=2 --node-ip-address=127.0.0.1 --port={port}"
        start += f" --dashboard-host=127.0.0.1 --dashboard-port={dashboard} --dashboard-agent-listen-port=0"
        head = subprocess.Popen(
            start.split(),
            env=variables | {"PYTHONUNBUFFERED": "1"},
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            text=True,
        )
        try:
            next(line for line in head.stdout if "will now block" in line)
            wait_for(lambda: listens(dashboard))
            submit = [
                "ray",
                "job",
                "submit",
                f"--address=http://127.0.0.1:{dashboard}",
                "--",
                *shlex.split(entry_point),
            ]
            job = subprocess.run(submit, env=variables, capture_output=True, text=True, timeout=300)
        finally:
            head.terminate()
            head.communicate()
    assert job.returncode == 0, job.stdout + job.stderr
    assert error(read_image(at("s3://videos/backgrounds/street/background.png")), STREET) < 1
