"""The BOP format, without depth. Its objects are rigid, so each part of a hinged instrument is one."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from surgikey.dataset.labels import SPLITS
from surgikey.dataset.truth import Truth, mask_path, read_truth
from surgikey.files import share, write_json
from surgikey.geometry.camera import Camera
from surgikey.geometry.footprint import footprint
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.rays import cast, meets
from surgikey.geometry.symmetry import find_symmetry
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.media import read_image, write_image

IMAGES_PER_SCENE = 1000
LEAST_TARGET_SHARE = 0.1
"""BOP scores no instance of which less shows."""
Parts = dict[Instrument, list[tuple[int, Instrument]]]
"""The number and the shape of each object of an instrument."""


def write(
    dataset: Path, folder: Path, classes: Sequence[Instrument], keypoints: list[Keypoints], advance: Callable[[], None]
) -> None:
    parts, targets = _write_models(folder / "models", classes), []
    for split in SPLITS:
        truths = list(read_truth(dataset, split, classes))
        for scene_id, start in enumerate(range(0, len(truths), IMAGES_PER_SCENE)):
            scene = folder / split / f"{scene_id:06d}"
            files: dict[str, dict[int, Any]] = {"scene_camera": {}, "scene_gt": {}, "scene_gt_info": {}}
            for im_id, truth in enumerate(truths[start : start + IMAGES_PER_SCENE]):
                poses, infos = _write_image(dataset, truth, parts, scene, im_id)
                camera = {"cam_K": truth.camera.K.ravel().tolist(), "depth_scale": 1.0}
                for content, entry in zip(files.values(), (camera, poses, infos), strict=True):
                    content[im_id] = entry
                seen = (
                    p["obj_id"]
                    for p, info in zip(poses, infos, strict=True)
                    if info["visib_fract"] >= LEAST_TARGET_SHARE
                )
                for obj_id, count in Counter(seen if split == "test" else ()).items():
                    targets.append({"im_id": im_id, "inst_count": count, "obj_id": obj_id, "scene_id": scene_id})
                advance()
            for name, content in files.items():
                write_json(scene / f"{name}.json", content)
    write_json(folder / "test_targets_bop19.json", targets)
    (fx, _, cx), (_, fy, cy), _ = truths[0].camera.K.tolist()
    size = {"width": truths[0].camera.width, "height": truths[0].camera.height}
    write_json(folder / "camera.json", {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "depth_scale": 1.0} | size)


def _write_models(folder: Path, classes: Sequence[Instrument]) -> Parts:
    folder.mkdir(exist_ok=True)
    parts: Parts = {instrument: [] for instrument in classes}
    infos: dict[int, dict[str, Any]] = {}
    for instrument in classes:
        for part, (mesh, hull_mm) in enumerate(zip(instrument.part_meshes, instrument.part_hulls, strict=True)):
            obj_id, rigid = len(infos) + 1, np.zeros(len(mesh.faces), int)
            parts[instrument].append((obj_id, Instrument("part", np.array(mesh.vertices), np.array(mesh.faces), rigid)))
            (folder / f"obj_{obj_id:06d}.ply").write_bytes(mesh.export(file_type="ply", vertex_normal=True))
            blocks = np.array_split(hull_mm, len(hull_mm) // 256 + 1)
            infos[obj_id] = {
                "diameter": max(cdist(block, hull_mm).max() for block in blocks),
                **{f"min_{axis}": value for axis, value in zip("xyz", mesh.bounds[0], strict=True)},
                **{f"size_{axis}": value for axis, value in zip("xyz", mesh.extents, strict=True)},
                **({} if instrument.hinge else _symmetries(instrument)),
                "instrument": instrument.name,
                "part": part,
            }
    write_json(folder / "models_info.json", infos)
    return parts


def _symmetries(instrument: Instrument) -> dict[str, list]:
    symmetry = find_symmetry(instrument)
    if symmetry.kind == "continuous":
        axes = [{"axis": axis.direction.tolist(), "offset": axis.point_mm.tolist()} for axis in symmetry.axes]
        return {"symmetries_continuous": axes}
    turns = [[*np.c_[axis.rotation(), axis.turned(np.zeros(3))].ravel(), 0, 0, 0, 1] for axis in symmetry.axes]
    return {"symmetries_discrete": turns} if turns else {}


def _write_image(dataset: Path, truth: Truth, parts: Parts, scene: Path, im_id: int) -> tuple[list[dict], list[dict]]:
    """Its entries of `scene_gt` and `scene_gt_info`."""
    share(dataset / truth.image, scene / "rgb" / f"{im_id:06d}.png")
    objects = [
        (obj_id, Instance(shape, pose[:3, :3], pose[:3, 3]))
        for instance in truth.instances
        for (obj_id, shape), pose in zip(parts[instance.instrument], instance.part_poses(), strict=True)
    ]
    camera, poses, infos = truth.camera, [], []
    uncovered = np.argwhere(read_image(dataset / mask_path(truth.image), grey=True))[:, ::-1]
    foremost = cast([body for _, body in objects], camera.rays(uncovered)).instance
    for number, (obj_id, body) in enumerate(objects):
        whole, visible = _silhouette(camera, body), uncovered[foremost == number]
        in_frame = whole[camera.contains(whole)]
        for kind, pixels in (("mask", in_frame), ("mask_visib", visible)):
            mask = np.zeros((camera.height, camera.width), np.uint8)
            mask[pixels[:, 1], pixels[:, 0]] = 255
            write_image(scene / kind / f"{im_id:06d}_{number:06d}.png", mask)
        poses.append({"cam_R_m2c": body.R.ravel().tolist(), "cam_t_m2c": body.t_mm.tolist(), "obj_id": obj_id})
        counts = {"px_count_all": len(whole), "px_count_valid": len(in_frame), "px_count_visib": len(visible)}
        share_shown = min(len(visible) / max(len(whole), 1), 1.0)
        infos.append({"bbox_obj": _box(whole), "bbox_visib": _box(visible), **counts, "visib_fract": share_shown})
    return poses, infos


def _silhouette(camera: Camera, body: Instance) -> np.ndarray:
    """Its pixels (n, 2), those up to one image outside the frame too."""
    hull, size = camera.project(body.hull_mm()), np.array([camera.width, camera.height])
    low, high = (each.astype(int).clip(-size, 2 * size) for each in (hull.min(axis=0) - 3, hull.max(axis=0) + 4))
    window = Camera(camera.K - np.outer([*low, 0], [0, 0, 1]), *np.maximum(high - low, 1))
    near = np.argwhere(footprint(window, [body], 1))[:, ::-1] + low
    return near[meets(body, camera.rays(near))]


def _box(pixels: np.ndarray) -> list[int]:
    return [*pixels.min(axis=0).tolist(), *np.ptp(pixels, axis=0).tolist()] if len(pixels) else [-1] * 4
