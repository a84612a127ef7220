"""Real Dask schedulers and workers, on loopback."""

import csv
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

from surgikey import api
from surgikey.config import Settings
from surgikey.devices import Device
from surgikey.study import cluster
from surgikey.study.jobs import Job

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and a shell")
SWEEP = "config: smoke\ninstruments: tweezers\ndetectors: fps\n"
SWEEP += "set: {dataset: {train: 64, size: 64}, scene.kind: fixed, train.batch: 64}\n"


@pytest.fixture
def start(tmp_path):
    started = []

    def python(*arguments, **options):
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path), "DASK_CONFIG": str(tmp_path / "dask")}
        started.append(psutil.Popen([sys.executable, "-m", *arguments], cwd=tmp_path, env=environment, **options))
        return started[-1]

    yield python
    for process in started:
        with suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                each.kill()
        process.wait()


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    changes = {"dataset.train": 64, "dataset.size": 64, "scene.kind": "fixed"}
    out = tmp_path_factory.mktemp("local")
    return api.dataset("tweezers", detector="fps", config="smoke", set=changes, out=out, device="cpu").dataset


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


def sweep(start, *options):
    return start(
        "surgikey", "sweep", "a.yaml", "--out=my runs", "--device=cpu", "--json", *options, stdout=subprocess.PIPE
    )


def dataset_of(process):
    result = json.loads(process.communicate(timeout=240)[0])
    assert process.returncode == 0
    (row,) = csv.DictReader(Path(result["results"]).read_text().splitlines())
    return Path(row["dataset"])


def test_a_worker_killed_mid_render_costs_nothing(start, local, contents, tmp_path):
    (tmp_path / "a.yaml").write_text(SWEEP)
    private = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    scheduler = start("distributed.cli.dask_scheduler", "--port=0", "--scheduler-file=s.json", *private)
    joining = ["--scheduler-file=s.json", "--nthreads=1", "--no-nanny", *private]
    workers = [start("distributed.cli.dask_worker", *joining) for _ in range(2)]
    wait_until(lambda: (tmp_path / "s.json").exists() and (tmp_path / "s.json").read_text().endswith("}"), scheduler)
    address = json.loads((tmp_path / "s.json").read_text())["address"]
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
    running = sweep(start, "--scheduler", address)

    def pieces_under_way():
        begun = {int(path.stem) // 32 for path in tmp_path.glob("my runs/renders/*train*/images/train/0*.png")}
        return [
            n for n in begun if not any(tmp_path.glob(f"my runs/renders/*train*/images/train/{32 * n + 31:06}.png"))
        ]

    wait_until(lambda: len(pieces_under_way()) == 2, running)
    orphans = workers[0].children(recursive=True)
    workers[0].kill()
    found = dataset_of(running)
    assert found.name == local.name and contents(found) == contents(local)
    left = psutil.wait_procs([*orphans, *workers[1].children(recursive=True)], timeout=10)[1]
    assert len(orphans) == 2 and all(each.status() == psutil.STATUS_ZOMBIE for each in left)

    alone = api.keypoints("tweezers", detector="random", out=tmp_path / "alone", device="cpu", scheduler=address)
    (log,) = tmp_path.glob("alone/logs/*")
    assert alone.keypoints.parent.name in log.read_text() and not (tmp_path / "alone/renders").exists()


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Slurm's three commands, which run a job's script on this machine."""
    scripts = {
        "sbatch": 'grep -q "p gone" "$1" && { echo "invalid partition" >&2; exit 1; }\n'
        'cp "$1" job-$$.sh\n'
        'bash job-$$.sh >/dev/null 2>&1 &\necho $! >> jobs; echo "Submitted batch job $!"',
        "squeue": "for job in $(cat jobs); do grep -q . /proc/$job/cmdline 2>/dev/null && echo $job; done; true",
        "scancel": 'kill -9 "$1"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_slurm_jobs_listen_on_loopback_and_are_replaced_when_they_end(slurm, start, dataset, contents, tmp_path):
    (tmp_path / "a.yaml").write_text(
        "config: smoke\ninstruments: scissors\nset: {dataset.size: [160, 112]}\n"
        "slurm: {jobs: 1, cores: 2, walltime: 1:30:00, partition: short}"
    )
    running = sweep(start)
    wait_until(lambda: any(tmp_path.glob("my runs/renders/*/images/*/0*.png")), running)
    worker = psutil.Process(int((tmp_path / "jobs").read_text()))
    for process in (running, worker):
        assert {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    assert any(word.startswith("tls://127.0.0.1:") for word in worker.cmdline())
    worker.kill()
    assert contents(dataset_of(running)) == contents(dataset)
    script = next(tmp_path.glob("job-*.sh")).read_text()
    assert all(f"#SBATCH {line}\n" in script for line in ("-p short", "-t 1:30:00", "--cpus-per-task=2"))
    assert len((tmp_path / "jobs").read_text().split()) == 2 and not any(tmp_path.glob("my runs/logs/.keys*"))


def test_a_refusal_by_slurm_is_passed_on(slurm, start, tmp_path):
    (tmp_path / "a.yaml").write_text(f"{SWEEP}slurm: {{queue: gone}}")
    refused = start("surgikey", "sweep", "a.yaml", stderr=subprocess.PIPE, text=True)
    assert refused.communicate(timeout=60)[1].endswith("surgikey: slurm: invalid partition\n")
    assert refused.returncode == 2


def test_workers_are_seen_to_while_an_answer_is_lost_with_the_last_of_them(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_BETWEEN_LOOKS", 0.5)
    jobs = [Job((), n, "", Settings(), tmp_path, tmp_path, None, tmp_path / "unseen.log", Device()) for n in (4, 5)]
    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path)}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **place) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        outcomes = cluster.do_on(client, jobs, {}, lambda: workers.scale(2))
        assert "all must share it" in next(outcomes)[1]
        time.sleep(0.2)
        workers.sync(next(iter(workers.workers.values())).close)
        assert "all must share it" in next(outcomes)[1]
