import json
import shutil
from itertools import islice

import pytest
import typer

from surgikey.cli.commands import app
from surgikey.video import read_video, writing_video

EACH = """
import glob, json, sys
from surgikey.cli.commands import app
for line in json.loads(sys.argv[1]):
    words = [path for word in line.split() for path in glob.glob(word) or [word]]
    assert not app(words, standalone_mode=False), line
"""


def test_the_watch_sees_an_attempt_that_is_swallowed(offline, tmp_path):
    script = "import socket\ntry: socket.gethostbyname('localhost')\nexcept OSError: pass"
    with pytest.raises(AssertionError, match="gethostbyname"):
        offline(["-c", script], tmp_path)


def test_no_command_reaches_for_the_network(offline, learned, stereo, tmp_path):
    shutil.copytree(learned.model, tmp_path / "model", ignore=shutil.ignore_patterns("*.onnx"))
    with writing_video(tmp_path / "a.mp4") as write:
        for time_s, image in islice(read_video(stereo.sequences / "000.mp4", print), 6):
            write(time_s, image)
    shutil.copy(stereo.sequences / "calibration.yaml", tmp_path)
    (tmp_path / "a.csv").write_text("frame,point,x,y\n" + "".join(f"{n},tip,{90 + n},80\n" for n in range(6)))
    (tmp_path / "a.yaml").write_text("{instruments: tweezers, detectors: fps}")
    tiny = "--config smoke --set scene.kind=fixed --set dataset.size=64 --device cpu"
    lines = [
        "setup",  # Blender is installed, so it has nothing to fetch.
        "inspect tweezers",
        *(f"{verb} tweezers --detector fps {tiny}" for verb in ("keypoints", "dataset", "train", "evaluate")),
        f"sweep a.yaml {tiny}",
        "export model",
        f"predict model {learned.dataset}/images/val --csv points.csv --draw drawn",
        "pose runs/exports/* a.mp4 --calibration calibration.yaml --csv poses.csv --draw drawn.mp4",
        "tracker train a.mp4 a.csv --set tracker.steps=1",
        "track runs/trackers/* a.mp4 --csv tracks.csv",
        "tracker score tracks.csv a.csv",
        "list",
        "remove renders",
    ]
    assert {line.split()[0] for line in lines} == set(typer.main.get_command(app).commands)
    done = offline(["-c", EACH, json.dumps(lines)], tmp_path)
    assert done.returncode == 0, done.stderr
