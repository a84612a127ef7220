"""Scenes in; images, masks and true poses out. Nothing here depends on the keypoints."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path

from surgikey.dataset.truth import Truth, image_path, mask_path, write_truth
from surgikey.geometry.visibility import visible_share
from surgikey.media import is_whole_png, write_image
from surgikey.render.frame import render_frame
from surgikey.render.worker_process import Worker
from surgikey.scenes.brief import Brief
from surgikey.scenes.sampling import dataset_scene, feature_scene
from surgikey.scenes.scene import Scene
from surgikey.stages.run import Run
from surgikey.store import BLOCK_BYTES, Step

VERSION = 1
VARIED_VERSION = 1
"""For a change that leaves the fixed scene and the feature views as they were."""
FEATURES = "features"
BYTES_PER_PIXEL = 1.45
"""Of the PNGs of the fixed scene; those of varied scenes average a fifth less."""
PIECE_IMAGES = 32
MOST_PIECES = 128
"""Each has a lock, and macOS lets a process open 256 files."""


def feature_views(run: Run) -> Step:
    features = run.settings.features
    recipe = {"poses": features.poses, "size": features.size, "seed": run.settings.seed}
    scene_of = partial(feature_scene, run.instrument, features.poses, features.size, run.settings.seed)
    return renders(run, FEATURES, features.poses * features.scenes, recipe, scene_of, partial(image_path, FEATURES))


def split_renders(run: Run, split: str) -> Step:
    cameras = run.settings.dataset.cameras

    def scene_of(index: int) -> Scene:
        return dataset_scene(run.brief, split, index // cameras).seen_by(run.brief.rig)[index % cameras]

    path_of = partial(image_path, split, cameras=cameras)
    return renders(run, split, run.settings.dataset.images(split), scene_recipe(run.brief), scene_of, path_of)


def scene_recipe(brief: Brief) -> dict[str, object]:
    if brief.kind != "varied":
        return brief.fingerprint()
    # A hand holds the end that is not the tip.
    behind = [number for number, each in enumerate(brief.instruments) if each.tip_is_behind]
    return brief.fingerprint() | {"staging": VARIED_VERSION} | ({"tips_behind": behind} if behind else {})


def _truth(image: str, scene: Scene) -> Truth:
    visible = tuple(visible_share(scene.camera, scene.bodies, number) for number in range(len(scene.instances)))
    return Truth(image, scene.camera, scene.instances, (0,) * len(visible), visible)


def renders(
    run: Run, split: str, count: int, recipe: dict, scene_of: Callable[[int], Scene], path_of: Callable[[int], str]
) -> Step:
    samples, backend = run.settings.render.samples, run.pool.backend

    def render_missing(indices: range, folder: Path) -> None:
        def render(worker: Worker, index: int) -> None:
            frame, image = render_frame(worker, scene_of(index), samples, backend.on_gpu), path_of(index)
            write_image(folder / mask_path(image), frame.mask)
            write_image(folder / image, frame.image)
            advance()

        def is_there(image: str) -> bool:
            return is_whole_png(folder / image) and is_whole_png(folder / mask_path(image))

        if missing := [index for index in indices if not is_there(path_of(index))]:
            with run.progress.task(f"Rendering {split}", len(indices), done=len(indices) - len(missing)) as advance:
                run.pool.run(render, missing)

    def build(folder: Path) -> None:
        render_missing(range(count), folder)
        write_truth(folder, split, (_truth(path_of(n), scene_of(n)) for n in range(count)), run.instruments)

    inputs = recipe | {
        "version": VERSION,
        "shape": "+".join(each.shape_hash for each in run.instruments),
        "split": split,
        "count": count,
        "samples": samples,
        "renderer": [backend.name, backend.blender_version],
    }
    size_bytes = round(count * (BYTES_PER_PIXEL * prod(recipe["size"]) + 2 * BLOCK_BYTES))
    step = run.store.step("renders", f"{run.name}-{split}", inputs, build, size_bytes)
    length = max(PIECE_IMAGES, -(-count // MOST_PIECES))
    pieces = (partial(render_missing, range(count)[start : start + length]) for start in range(0, count, length))
    return replace(step, pieces=tuple(pieces))
