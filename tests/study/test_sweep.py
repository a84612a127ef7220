import csv
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

import psutil
import pytest

from surgikey import api
from surgikey.devices import Device
from surgikey.render import backend
from surgikey.study.local import LocalCrew


def rows_of(swept):
    with Path(swept.results[0]["results"]).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_failed_runs_are_reported_with_cause_and_log_while_the_rest_go_on(swept):
    rows = rows_of(swept)
    assert swept.statuses == [1, 1]
    assert [(row["instrument"], row["detector"], row["nkp"]) for row in rows if row["status"] == "done"] == [
        ("scissors", "sift", "7"),
        ("scissors", "fps", "7"),
        ("'=<b>é $x$", "sift", "7"),
        ("'=<b>é $x$", "fps", "7"),
        ("'=<b>é $x$", "manual", "4"),
    ]
    failed = [row for row in rows if row["status"] == "failed"]
    assert len(failed) == len(swept.results[0]["failed"]) == 5 + 6
    for row in failed:
        assert ("junk.stl" if row["instrument"] == "junk" else "junk.pt") in row["cause"] and not row["epe_px"]
        assert row["cause"] in Path(row["log"]).read_text("utf-8")


def test_two_sweeps_started_together_do_each_thing_once(swept):
    assert swept.results[0]["report"] == swept.results[1]["report"]
    logs = "".join(path.read_text("utf-8") for path in (swept.out / "logs").iterdir())
    assert logs.count("Training yolo: done") == logs.count("Scoring: done") == logs.count("Labelling: done") == 5
    assert logs.count("Rendering train: done") == 1


def test_a_row_holds_what_evaluate_gives(swept, smoke):
    alone, row = asdict(api.evaluate("scissors", nkp=7, detector="fps", **smoke)), rows_of(swept)[1]
    assert alone.keys() <= row.keys() and row["train.weights"] == "unset"
    assert (row["model"], row["dataset"]) == (str(alone["model"]), str(alone["dataset"]))
    assert float(row["epe_px"]) == pytest.approx(alone["epe_px"], abs=1e-4)
    assert json.loads(row["epe_per_keypoint_px"]) == alone["epe_per_keypoint_px"]


def test_a_second_call_does_no_work(swept, tmp_path, monkeypatch):
    def state():
        return {path: path.stat().st_mtime_ns for path in swept.out.rglob("*")}

    (file := tmp_path / "a.yaml").write_text("{instruments: scissors, nkp: 7, detectors: [sift, fps]}")
    options = {"config": "smoke", "set": {"dataset.size": [160, 112]}, "out": swept.out, "device": "cpu"}
    first, before = api.sweep(file, **options), state()
    monkeypatch.delattr(subprocess, "Popen")
    second = api.sweep(file, **options)
    assert (second.report, second.to_make, second.disk_bytes) == (first.report, {}, 0) and state() == before
    assert second.reused == {"keypoints": 2, "datasets": 2, "models": 2, "scores": 2}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_sweep_leaves_no_process_behind(tmp_path, how):
    command = [sys.executable, "-m", "surgikey", "sweep", "paper_sweep", f"--out={tmp_path}", "--device=cpu"]
    process = psutil.Popen([*command, "--workers=2"], stderr=subprocess.PIPE, text=True, process_group=0)
    while not any(tmp_path.glob("renders/*/images/*/0*.png")):
        assert process.poll() is None
        time.sleep(0.05)
    children = process.children(recursive=True)
    # Ctrl-C reaches the whole group, and a kill only the one process.
    (os.killpg if how == "SIGINT" else os.kill)(process.pid, getattr(signal, how))
    assert "Traceback" not in process.communicate(timeout=30)[1]
    _, alive = psutil.wait_procs(children, timeout=5)
    assert len(children) > 2 and all(child.status() == psutil.STATUS_ZOMBIE for child in alive)


@pytest.mark.parametrize(
    ("device", "workers", "gpus"),
    [("auto", None, [0, 1, 2]), ("gpu", 4, [0, 1, 2, 0]), ("0,2", None, [0, 2]), (1, None, [1])],
)
def test_each_gpu_gets_one_job_at_a_time(monkeypatch, device, workers, gpus):
    monkeypatch.setattr(backend, "_best_backend", lambda: ("CUDA", 3))
    assert [each.index for _, each in LocalCrew(device, workers, 1).places] == gpus


def test_no_more_jobs_run_at_once_than_memory_holds():
    assert [device for _, device in LocalCrew("cpu", None, psutil.virtual_memory().total).places] == [Device("cpu")]
