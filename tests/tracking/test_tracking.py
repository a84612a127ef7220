import csv
import json
import shutil
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest

from surgikey import api
from surgikey.errors import InputError
from surgikey.video import read_video

METHODS = pytest.mark.parametrize("method", ["learned", "boosted"])


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def folder_of(images, folder, first=0):
    folder.mkdir()
    for number, image in enumerate(images, first):
        cv2.imwrite(str(folder / f"img{number}.png"), image)
    return folder


@METHODS
def test_tools_are_found_without_a_click_and_keep_their_identities_over_an_absence(trackers, exam, method):
    follow = api.load_tracker(getattr(trackers, method).model)
    joint, sides = follow.points.index("joint"), set()
    for image, tools in zip(exam.images, exam.scenes, strict=True):
        found = sorted(follow(image), key=lambda each: each.pixels[joint, 0])
        assert len(found) == len(tools)
        for each, true in zip(found, tools, strict=True):
            assert abs(complex(*each.pixels[joint]) - true[1]) < 6
            sides.add((each.tool, true[1].real < 160))
    assert len(sides) == len(dict(sides)) == 2


def test_the_learned_method_places_every_point_and_the_boosted_one_the_joint(trackers, exam, tmp_path):
    assert trackers.boosted.points == ["joint"] and trackers.learned.points == ["shaft", "joint", "tip_a", "=tip b"]
    tracks = api.track(trackers.learned.model, exam.video, csv=tmp_path / "t.csv")
    score = api.tracker_score(tracks.csv, exam.labels)
    means = {name: each["mean_px"] for name, each in score.figures_by_point.items()}
    assert means.pop("shaft") < 15 and len(means) == 3 and max(means.values()) < 5
    assert (score.missed, score.false_finds, tracks.frames, tracks.frames_with_tool) == (0, 0, 30, 27)
    assert {row["point"] for row in rows_of(tracks.csv)} == {"shaft", "joint", "tip_a", "'=tip b"}


def test_a_larger_video_turned_on_its_side_is_tracked_too(trackers, exam):
    follow = api.load_tracker(trackers.learned.model)
    for image, tools in zip(exam.images[3:8], exam.scenes[3:8], strict=True):
        found = follow(cv2.resize(np.rot90(image), None, fx=3, fy=3))
        places = sorted((complex(319 - y, x) for x, y in ((each.pixels[1] - 1) / 3 for each in found)), key=np.real)
        assert places == pytest.approx([tool[1] for tool in tools], abs=6)


def test_a_camera_may_write_each_frame_into_the_same_array(trackers, exam):
    fresh, reusing = (api.load_tracker(trackers.boosted.model) for _ in range(2))
    buffer = np.empty_like(exam.images[0])
    for image in exam.images[3:8]:
        buffer[:] = image
        assert [each.pixels.tolist() for each in reusing(buffer)] == [each.pixels.tolist() for each in fresh(image)]


@METHODS
@pytest.mark.parametrize("shape", [(1, 1), (2, 700, 3), (240, 320, 4)])
def test_blank_frames_of_any_shape_show_no_tool(trackers, exam, method, shape):
    follow = api.load_tracker(getattr(trackers, method).model)
    assert follow(exam.images[5]) and follow(np.zeros(shape, np.uint8)) == []


def test_the_commands_write_a_row_for_each_frame_and_tool_and_an_overlay(trackers, lesson, exam, tmp_path):
    def run(*arguments):
        line = [sys.executable, "-m", "surgikey", *arguments, "--json"]
        return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)

    options = "--method=Boosted", f"--out={trackers.options['out']}"
    model = run("tracker", "train", lesson.video, lesson.labels, *options)["model"]
    assert model == str(trackers.boosted.model)
    moved, file, drawn = shutil.copytree(model, tmp_path / "moved"), tmp_path / "t.csv", tmp_path / "drawn.mp4"
    assert run("track", moved, exam.video, "--csv", file, "--draw", drawn, "--frames=2:10")["fps"] > 0
    rows = rows_of(file)
    assert list(rows[0].values()) == ["2", "0.0800", "0", "joint", "", "", "0.0000"]
    assert list(rows[0]) == ["frame", "time_s", "tool", "point", "x", "y", "score"]
    assert [(row["frame"], row["tool"]) for row in rows] == [(str(n), tool) for n in range(2, 10) for tool in "01"]
    x, y = (round(float(rows[-1][axis])) for axis in "xy")
    overlay = [image for _, image in read_video(drawn, pytest.fail)]
    assert len(overlay) == 8 and cv2.absdiff(overlay[-1], exam.images[9])[y - 6 : y + 7, x - 6 : x + 7].max() > 80
    score = run("tracker", "score", file, exam.labels, "--frames", ":15")
    assert score["within_px"]["10"] == pytest.approx(7 / 12) and score["missed"] == pytest.approx(5 / 12)


def test_a_folder_is_a_video_and_a_damaged_image_costs_only_its_own_frame(trackers, exam, tmp_path):
    folder = folder_of(exam.images[3:15], tmp_path / "frames", first=5)
    (folder / "img9.png").write_bytes(b"cut")
    tracks = api.track(trackers.boosted.model, folder, csv=tmp_path / "t.csv", tools=1)
    assert [bool(row["x"]) for row in rows_of(tracks.csv)] == [number != 4 for number in range(12)]
    assert len(tracks.faults) == 1 and "img9.png" in tracks.faults[0]


def test_a_cut_off_video_keeps_its_rows_with_their_own_uneven_times(trackers, exam, tmp_path):
    video = tmp_path / "cut.mkv"
    with av.open(video, "w") as container:
        stream = container.add_stream("mjpeg", 100, width=320, height=240, pix_fmt="yuvj420p")
        for number, image in enumerate(exam.images):
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts = number**2
            container.mux(stream.encode(frame))
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    tracks = api.track(trackers.boosted.model, video, csv=tmp_path / "t.csv")
    assert 10 < tracks.frames < 20 and "cut off" in tracks.faults[0]
    assert [float(row["time_s"]) for row in rows_of(tracks.csv)[::2]] == [n**2 / 100 for n in range(tracks.frames)]


def test_only_the_labelled_frames_in_the_range_make_the_model(lesson, tmp_path):
    def model(video, labels, **more):
        return api.tracker_train(video, labels, method="boosted", config="smoke", out=tmp_path, **more)

    header, *lines = lesson.labels.read_text().splitlines()
    sparse = [line for line in lines if int(line.split(",")[0]) % 7 == 3]
    (tmp_path / "all.csv").write_text("\n".join([header, *sparse]))
    (tmp_path / "some.csv").write_text("\n".join([header, *sparse[8:24]]))
    whole = folder_of(lesson.images, tmp_path / "whole")
    blanked = folder_of([image * (n in (10, 17)) for n, image in enumerate(lesson.images)], tmp_path / "blanked")
    first, second = model(whole, tmp_path / "all.csv", frames="4:24"), model(blanked, tmp_path / "some.csv")
    assert first.labelled_frames == 2 and first.model != second.model
    with np.load(first.model / "stumps.npz") as one, np.load(second.model / "stumps.npz") as other:
        assert all(np.array_equal(one[key], other[key]) for key in one)


def test_a_video_with_a_file_for_each_tool_has_both(trackers, lesson, tmp_path):
    header, *lines = lesson.labels.read_text().splitlines()
    for tool in "01":
        (tmp_path / tool).write_text("\n".join([header, *(line for line in lines if line.split(",")[1] == tool)]))
    files = lesson.video, tmp_path / "0", lesson.video, tmp_path / "1"
    assert api.tracker_train(*files, method="boosted", **trackers.options) == trackers.boosted


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("30,joint,5,5", {}, "labels frame 30, but .* has frames 0 to 29"),
        ("3,joint,500,5", {}, "outside the 320 x 240 frames"),
        ("3,joint,5,5\n4,joint,5,5\n5,jiont,5,5", {}, "'jiont' has the fewest labels"),
        ("3,joint,,", {}, "labels no tool"),
        ("3,joint,5,5", {"frames": "10:"}, "no labels in that range"),
        ("3,joint,5,5", {"frames": "1-5"}, "not a range"),
        ("3,joint,5,5", {"frames": [":5", ":6"]}, "given 2 times for 1 videos"),
        ("3,joint,5,5", {"first_frame": 4}, "before the first"),
        ("3,joint,5,5", {"points": "jiont"}, "Did you mean 'joint'"),
        ("3,joint,5,5", {"method": "boost"}, "Did you mean 'boosted'"),
    ],
)
def test_labels_that_do_not_fit_are_refused_with_the_cause(lesson, tmp_path, rows, options, message):
    (tmp_path / "l.csv").write_text(f"frame,point,x,y\n{rows}")
    with pytest.raises(InputError, match=message):
        api.tracker_train(lesson.video, tmp_path / "l.csv", config="smoke", out=tmp_path, **options)


def test_tracks_never_overwrite_labels(trackers, exam, tmp_path):
    labels = shutil.copy(exam.labels, tmp_path)
    with pytest.raises(InputError, match="would be overwritten"):
        api.track(trackers.boosted.model, exam.video, csv=labels)
    for _ in range(2):
        api.track(trackers.boosted.model, exam.video, csv=tmp_path / "t.csv", frames=":2")


@pytest.mark.parametrize(
    ("method", "file"), [("learned", "network.onnx"), ("boosted", "stumps.npz"), ("boosted", "tracker.json")]
)
def test_a_damaged_tracker_is_named(trackers, tmp_path, method, file):
    path = shutil.copytree(getattr(trackers, method).model, tmp_path / "model") / file
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(InputError, match=file):
        api.load_tracker(path.parent)


def test_the_published_labels_equal_their_csv_copy(outside_data):
    video = outside_data / "video"
    score = api.tracker_score(video / "retina1.csv", video / "retina1.rmit.txt")
    assert (score.labelled, score.missed, score.mean_px) == (4 * 402, 0, 0)
