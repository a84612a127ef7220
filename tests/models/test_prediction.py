import csv
import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from scipy.stats import spearmanr, wilcoxon

from surgikey import api
from surgikey.errors import InputError
from surgikey.models.door import contained, load_checkpoint
from surgikey.video import read_video, writing_video

SIZE = (192, 160)


@pytest.fixture(scope="module")
def images(learned):
    return [cv2.imread(path) for path in sorted((learned.dataset / "images/test").iterdir())]


@pytest.fixture(scope="module")
def labels(learned):
    rows = [np.loadtxt(path) for path in sorted((learned.dataset / "labels/test").iterdir())]
    return np.array(rows)[:, 5:].reshape(-1, 8, 3)[..., :2] * SIZE - 0.5


@pytest.fixture(scope="module")
def find(learned):
    return api.load(learned.model)


def read_rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def points(rows):
    return np.array([[row["x"], row["y"]] for row in rows if row["instance"] == "0"], float).reshape(-1, 8, 2)


def typical_error(find, images, labels):
    return np.median(np.linalg.norm([find(image)[0].pixels for image in images] - labels, axis=-1))


def test_refinement_reaches_under_a_pixel_where_yolo_does_not(learned):
    assert learned.detected == 1 and learned.epe_px < 1 and learned.epe_yolo_px > 3 * learned.epe_px


def test_evaluate_scores_the_points_that_predict_writes(learned, labels, tmp_path):
    result = api.predict(
        learned.model, learned.dataset / "images/test", csv=tmp_path / "a.csv", draw=tmp_path / "drawn"
    )
    rows = read_rows(result.csv)
    assert list(rows[0]) == ["source", "frame", "instance", "instrument", "point", "x", "y", "score"]
    assert learned.epe_plain_px == pytest.approx(np.linalg.norm(points(rows) - labels, axis=-1).mean(), abs=1e-3)
    assert (result.images, result.instances, len(list(result.drawn.iterdir()))) == (12, 12, 12)


def test_a_points_score_falls_as_its_error_grows(learned):
    rows = read_rows(learned.errors)
    assert spearmanr([[float(row["score"]), float(row["error_px"])] for row in rows]).statistic < -0.2


@pytest.mark.parametrize("factor", [3, 7])
def test_a_larger_image_gives_the_same_points(find, images, labels, factor):
    larger = [cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC) for image in images]
    assert typical_error(find, larger, (labels + 0.5) * factor - 0.5) < 0.6 * factor


@pytest.mark.parametrize(
    "saved",
    [
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
        lambda image: cv2.imdecode(cv2.imencode(".jpg", image)[1], 1),
    ],
    ids=["grey", "JPEG"],
)
def test_a_model_of_the_fixed_scene_does_not_rely_on_its_colour(find, images, labels, saved):
    assert typical_error(find, map(saved, images), labels) < 1.75 * typical_error(find, images, labels)


def test_a_far_instrument_in_a_wide_frame_is_found(find, images, labels):
    wide = [
        cv2.copyMakeBorder(image, 0, 21, 190, 13, cv2.BORDER_CONSTANT, value=image[0, 0].tolist()) for image in images
    ]
    errors = [
        np.linalg.norm(f[0].pixels - [190, 0] - t, axis=1) for f, t in zip(map(find, wide), labels, strict=True) if f
    ]
    assert len(errors) >= 10 and np.median(errors) < 0.7


def test_an_instrument_that_is_not_quite_the_mesh_is_followed_with_lower_scores(find, images, labels):
    def bend(y):
        return 4 * np.sin(y / 22)

    y, x = np.indices(SIZE[::-1], np.float32)
    bent = [cv2.remap(image, x - bend(y), y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for image in images]
    assert typical_error(find, bent, labels + bend(labels[..., 1:]) * [1, 0]) < 1
    before, after = (np.array([find(image)[0].point_scores for image in each]) for each in (images, bent))
    assert wilcoxon((before - after).ravel(), alternative="greater").pvalue < 0.001


def test_two_instruments_in_an_image_are_both_found(find, images, labels):
    right = []
    for n in range(len(images)):
        found = [each.pixels for each in find(np.hstack([images[n - 1], images[n]]))]
        for true in (labels[n - 1], labels[n] + [SIZE[0], 0]):
            right.append(any(np.median(np.linalg.norm(pixels - true, axis=1)) < 1 for pixels in found))
    assert np.mean(right) > 0.85


@pytest.mark.parametrize("refine", [True, False])
def test_a_videos_black_bars_change_nothing(learned, images, refine):
    find = api.load(learned.model, refine=refine)
    for image in images:
        barred = cv2.copyMakeBorder(image, 25, 7, 60, 60, cv2.BORDER_CONSTANT)
        for plain, found in zip(find(image), find(barred), strict=True):
            assert found.pixels == pytest.approx(plain.pixels + np.array([60, 25]))


def test_arrays_of_other_kinds_give_the_same_points(find, images):
    image = images[0]
    expected = find(image)[0].pixels
    for same in (image.astype(np.uint16) * 257, cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), np.asfortranarray(image)):
        assert (find(same)[0].pixels == expected).all()
    assert find(image[..., ::-1])[0].pixels == pytest.approx(expected, abs=1)
    with pytest.raises(InputError, match="float64"):
        find(image / 255)


@pytest.mark.parametrize("shape", [(160, 192, 3), (1, 1), (2, 3000, 3)])
def test_a_blank_image_holds_nothing(find, shape):
    assert find(np.full(shape, 90, np.uint8)) == []


def test_a_video_gives_rows_for_each_frame_and_a_drawing(learned, images, labels, tmp_path):
    with writing_video(tmp_path / "in.mp4") as add:
        for number, image in enumerate(images):
            add(number / 5, image)
    result = api.predict(learned.model, tmp_path / "in.mp4", csv=tmp_path / "a.csv", draw=tmp_path / "out.mp4")
    rows = read_rows(result.csv)
    assert [row["frame"] for row in rows[::8]] == [str(number) for number in range(12)]
    assert np.median(np.linalg.norm(points(rows) - labels, axis=-1)) < 0.7
    drawn = [image for _, image in read_video(result.drawn, pytest.fail)]
    places = (range(12), *np.rint(labels[:, 0, ::-1]).astype(int).T)
    before, after = (np.ptp(np.array(each, int)[places], axis=1) for each in (images, drawn))
    assert len(drawn) == 12 and np.median(after - before) > 120


def test_a_drawing_never_replaces_its_source(learned, tmp_path):
    folder = shutil.copytree(learned.dataset / "images/val", tmp_path / "mine")
    for source, draw in ((folder, folder), (folder / "000000.png", folder / ".." / "mine")):
        with pytest.raises(InputError, match="overwritten"):
            api.predict(learned.model, source, draw=draw)


def test_an_export_runs_without_pytorch_and_gives_pytorchs_points(learned, tmp_path):
    in_pytorch = shutil.copytree(learned.model, tmp_path / "model", ignore=shutil.ignore_patterns("*.onnx"))
    source = learned.dataset / "images/test"
    expected = points(read_rows(api.predict(in_pytorch, source, csv=tmp_path / "torch.csv").csv))
    script = "import sys; sys.modules['torch'] = None; from surgikey.cli.commands import main; main()"
    for model in (learned.model, in_pytorch):
        exported = api.export(model, out=tmp_path).exported
        assert not any(exported.glob("*.pt"))
        command = [sys.executable, "-c", script, "predict", exported, source, "--csv", tmp_path / "onnx.csv"]
        subprocess.run(command, check=True)
        assert points(read_rows(tmp_path / "onnx.csv")) == pytest.approx(expected, abs=0.05)


def test_a_format_2_model_gives_the_same_points(learned, find, images, tmp_path):
    model = shutil.copytree(learned.model, tmp_path / "model")
    card = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(card | {"format": 2}))
    with np.load(learned.model / "shape.npz") as arrays:
        kept = {name: array for name, array in arrays.items() if name != "usual_sigma"}
    np.savez(model / "shape.npz", **kept | {"lens": kept["lens"][:2]})
    assert api.load(model)(images[0])[0].pixels == pytest.approx(find(images[0])[0].pixels)


def test_a_format_1_model_gives_the_points_of_stock_ultralytics(learned, images, tmp_path):
    for name in ("best.pt", "model.ply"):
        shutil.copy(learned.model / name, tmp_path)
    (tmp_path / "model.json").write_text('{"format": 1, "recipe": "paper", "input_px": 96}')
    entry = {"name": "old", "points_mm": [[0, 0, 0]] * 8, "twins_mm": [], "frequency": [1] * 8, "featureless": []}
    (tmp_path / "keypoints.json").write_text(json.dumps({"format": 1, "instruments": [entry]}))
    small = cv2.resize(images[0], (96, 80), interpolation=cv2.INTER_AREA)
    with contained():
        stock = load_checkpoint(tmp_path / "best.pt").predict(small, device="cpu", verbose=False)[0]
    for model in (tmp_path, api.export(tmp_path, out=tmp_path / "runs").exported):
        found = api.load(model)(small)[0]
        assert found.instrument == "old"
        # Stock moves a point outside the frame onto its border.
        assert (found.pixels + 0.5).clip(0, [96, 80]) == pytest.approx(stock.keypoints.xy[0].numpy(), abs=0.01)
