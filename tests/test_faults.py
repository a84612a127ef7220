import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import trimesh

from surgikey import api
from surgikey.errors import InputError

COMMAND = [sys.executable, "-m", "surgikey"]
DATASET = ["dataset", "scissors", "--config=smoke", "--set=dataset.size=[160, 112]", "--device=cpu", "--json"]


@pytest.fixture
def out(dataset, smoke, tmp_path):
    """A store with the shared dataset, and its renders."""
    for stage in ("renders", "keypoints", "datasets"):
        shutil.copytree(smoke["out"] / stage, tmp_path / "runs" / stage, copy_function=shutil.copy2)
    return tmp_path / "runs"


def test_a_damaged_image_is_rendered_again_and_no_other(dataset, smoke, out, contents):
    first = (dataset / "images/train/000001.png").read_bytes()
    copies = [path for path in out.glob("*/*/images/train/000001.png") if path.read_bytes() == first]
    neighbour = next(path.with_name("000002.png") for path in copies if "renders" in path.parts)
    inode = neighbour.stat().st_ino
    for path in copies:
        path.write_bytes(first[:200] + bytes(50) + first[250:])
    assert contents(api.dataset("scissors", **smoke | {"out": out}).dataset) == contents(dataset)
    assert neighbour.stat().st_ino == inode


def test_a_full_disk_ends_the_run_without_a_traceback_and_the_next_carries_on(dataset, out, contents):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    shutil.rmtree(out / "datasets")
    failed = subprocess.run([*COMMAND, *DATASET, f"--out={out}"], capture_output=True, text=True, preexec_fn=fill)
    assert failed.returncode == 1 and "Traceback" not in failed.stderr
    assert api.list_stored(out=out).stored[0].state == "unfinished"
    done = subprocess.run([*COMMAND, *DATASET, f"--out={out}"], capture_output=True, check=True)
    assert contents(Path(json.loads(done.stdout)["dataset"])) == contents(dataset)


def test_a_read_only_folder_gives_what_it_has_and_refuses_new_work(out):
    subprocess.run(["chmod", "-R", "a-w", out], check=True)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    if subprocess.run([*unprivileged, "test", "!", "-w", out]).returncode:
        pytest.skip("this user cannot be kept from writing")
    reused, new = (
        subprocess.run(
            [*unprivileged, *COMMAND, *DATASET, f"--out={out}", f"--nkp={n}"], capture_output=True, text=True
        )
        for n in (15, 16)
    )
    subprocess.run(["chmod", "-R", "u+w", out], check=True)
    assert (reused.returncode, new.returncode) == (0, 2) and f"cannot write to the output folder {out}" in new.stderr


def test_a_mesh_that_is_edited_under_its_name_is_not_taken_for_the_old_one(tmp_path):
    found = []
    for length in (150, 160):
        trimesh.creation.box([length, 20, 4]).export(tmp_path / "a.stl")
        os.utime(tmp_path / "a.stl", (1, 1))
        path = api.keypoints(tmp_path / "a.stl", detector="fps", out=tmp_path, device="cpu").keypoints
        found.append(max(x for x, _, _ in json.loads(path.read_text())["instruments"][0]["points_mm"]))
    assert found == pytest.approx([75, 80], abs=0.5)


@pytest.mark.parametrize("name", ["yolo.onnx", "model.ply", "shape.npz", "keypoints.json", "model.json"])
def test_a_model_with_a_damaged_file_gives_no_answers(learned, tmp_path, name):
    model = api.export(learned.model, out=tmp_path).exported
    whole = (model / name).read_bytes()
    (model / name).write_bytes(whole[: len(whole) // 2] + b"\1" * 40 + whole[len(whole) // 2 + 40 :])
    with pytest.raises(InputError, match=f"{name} is.* damaged"):
        api.load(model)
