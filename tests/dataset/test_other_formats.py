import json

import cv2
import numpy as np
import pytest
import trimesh
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from surgikey import api
from surgikey.errors import InputError

SIZE = np.array([160, 112])


def test_pycocotools_reads_the_same_labels_and_masks_as_yolos(mixed):
    coco, answers = COCO(mixed.coco / "annotations/train.json"), []
    assert [each["name"] for each in coco.loadCats(coco.getCatIds())] == ["scissors", "tweezers"] and len(
        coco.imgs
    ) == 24
    for image in coco.imgs.values():
        name = image["file_name"]
        assert (mixed.coco / "images/train" / name).samefile(mixed.dataset / "images/train" / name)
        rows = (mixed.dataset / "labels/train" / name).with_suffix(".txt").read_text().splitlines()
        mask = cv2.imread(mixed.dataset / "masks/train" / name, cv2.IMREAD_UNCHANGED)
        for number, (row, annotation) in enumerate(
            zip(rows, coco.loadAnns(coco.getAnnIds(image["id"])), strict=True), 1
        ):
            row = np.array(row.split(), float)
            points = (row[5:].reshape(-1, 3) * [*SIZE, 1]).ravel().tolist()
            assert annotation["keypoints"] == pytest.approx(points, abs=1e-3)
            assert annotation["bbox"] == pytest.approx([*(row[1:3] - row[3:5] / 2) * SIZE, *row[3:5] * SIZE], abs=1e-3)
            assert np.array_equal(coco.annToMask(annotation), mask == number)
            answers.append({"image_id": image["id"], "category_id": int(row[0]) + 1, "keypoints": points, "score": 1})
    scoring = COCOeval(coco, coco.loadRes(answers), "keypoints")
    scoring.params.kpt_oks_sigmas = np.full(9, 0.01)
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_bops_models_in_their_poses_cover_its_masks_and_those_make_up_the_datasets(mixed):
    scene = mixed.bop / "train/000000"
    cameras, poses, infos = (
        json.loads((scene / f"scene_{each}.json").read_text()) for each in ("camera", "gt", "gt_info")
    )
    models = json.loads((mixed.bop / "models/models_info.json").read_text())
    assert [each["instrument"] for each in models.values()] == ["scissors", "scissors", "tweezers"]
    meshes = {int(number): trimesh.load_mesh(mixed.bop / f"models/obj_{number:0>6}.ply") for number in models}
    turn = np.reshape(models["3"]["symmetries_discrete"][0], (4, 4))
    assert meshes[3].copy().apply_transform(turn).bounds == pytest.approx(meshes[3].bounds, abs=0.2)
    assert models["3"]["diameter"] == pytest.approx(145, abs=1) and len(cameras) == 24
    for im_id, camera in cameras.items():
        shown = np.zeros(SIZE[::-1], int)
        for number, (pose, info) in enumerate(zip(poses[im_id], infos[im_id], strict=True)):
            turn, K = cv2.Rodrigues(np.reshape(pose["cam_R_m2c"], (3, 3)))[0], np.reshape(camera["cam_K"], (3, 3))
            corners = meshes[pose["obj_id"]].triangles.reshape(-1, 3)
            pixels = cv2.projectPoints(corners, turn, np.array(pose["cam_t_m2c"]), K, None)[0].reshape(-1, 3, 2)
            drawn = np.zeros(SIZE[::-1], np.uint8)
            cv2.polylines(drawn, np.rint(pixels).astype(np.int32), True, 1, 2)
            whole, visible = (
                cv2.imread(scene / kind / f"{im_id:0>6}_{number:06d}.png", 0) > 0 for kind in ("mask", "mask_visib")
            )
            assert not (whole & (drawn == 0)).any() and not (visible & ~whole).any()
            assert info["px_count_visib"] == visible.sum() and info["px_count_all"] >= whole.sum()
            shown += visible
        assert np.array_equal(shown, cv2.imread(mixed.dataset / f"masks/train/{im_id:0>6}.png", 0) > 0)


def test_an_unknown_format_is_refused_at_once(tmp_path):
    with pytest.raises(InputError, match="coco"):
        api.dataset("scissors", format="cocoa", out=tmp_path)
