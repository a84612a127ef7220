import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from surgikey import api


def command(out, workers):
    options = [
        "--config=smoke",
        "--set=dataset.size=[160, 112]",
        "--device=cpu",
        f"--out={out}",
        f"--workers={workers}",
    ]
    return [sys.executable, "-m", "surgikey", "dataset", "scissors", "--json", *options]


def wait_for(process, out, pattern):
    """The process's children, once it has written such a file."""
    while not any(out.glob(pattern)):
        assert process.poll() is None
        time.sleep(0.002)
    return process.children()


def kill_when(arguments, out, pattern):
    """Kill the command as soon as it has written such a file, and see that its workers follow it."""
    (temporary := out / "tmp").mkdir(exist_ok=True)
    process = psutil.Popen(
        arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | {"TMPDIR": str(temporary)}
    )
    workers = wait_for(process, out, pattern)
    process.kill()
    process.wait()
    _, alive = psutil.wait_procs(workers, timeout=5)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive) and not any(temporary.iterdir())


def test_killed_runs_with_any_number_of_workers_end_with_the_same_bytes(dataset, contents, tmp_path):
    kill_when(command(tmp_path, 3), tmp_path, "renders/*features*/images/*/0*.png")
    kill_when(command(tmp_path, 1), tmp_path, "keypoints/*/keypoints.json")
    kill_when(command(tmp_path, 1), tmp_path, "renders/*train*/images/*/000002.png")
    (kept,) = tmp_path.glob("renders/*train*.partial/images/*/000002.png")
    written = kept.stat().st_mtime_ns
    kept.with_name("000000.png").write_bytes(b"as after a power cut")
    last = subprocess.run(command(tmp_path, 1), capture_output=True, text=True, check=True)
    resumed = Path(json.loads(last.stdout)["dataset"])
    assert resumed.name == dataset.name and contents(resumed) == contents(dataset)
    assert (resumed / "images/train/000002.png").stat().st_mtime_ns == written
    assert "resuming" in last.stderr and "Reused" in last.stderr
    assert not any(tmp_path.glob("*/*.partial"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_an_interrupt_ends_the_run_and_its_workers_without_a_traceback(tmp_path):
    process = psutil.Popen([*command(tmp_path, 2), "--set=features.scenes=999"], stderr=subprocess.PIPE, text=True)
    workers = wait_for(process, tmp_path, "renders/*/images/*/0*.png")
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=30)[1] and process.returncode == 130
    assert workers and not any(worker.is_running() for worker in workers)


def test_another_seed_gives_other_images(dataset, contents, smoke, tmp_path):
    other = api.dataset("scissors", **smoke | {"out": tmp_path, "set": smoke["set"] | {"seed": 1}}).dataset
    assert not set(contents(other / "images").values()) & set(contents(dataset / "images").values())
