"""Scenes in; images, masks and true poses out. Nothing here depends on the keypoints."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from surgikey.dataset.truth import Truth, image_path, mask_path, write_truth
from surgikey.media import write_image
from surgikey.render.frame import render_frame
from surgikey.render.worker_process import Worker
from surgikey.scenes.sampling import dataset_scene, feature_scene
from surgikey.scenes.scene import Scene
from surgikey.stages.run import Run

VERSION = 1
FEATURES = "features"


def feature_views(run: Run) -> Path:
    features = run.settings.features
    recipe = {"poses": features.poses, "size": features.size, "seed": run.settings.seed}
    scene_of = partial(feature_scene, run.instrument, features.poses, features.size, run.settings.seed)
    return _renders(run, FEATURES, features.poses * features.scenes, recipe, scene_of)


def split_renders(run: Run, split: str) -> Path:
    kind, size, seed = run.settings.scene.kind, run.settings.dataset.size, run.settings.seed
    scene_of = partial(dataset_scene, run.instrument, kind, size, seed, split)
    return _renders(
        run, split, getattr(run.settings.dataset, split), {"kind": kind, "size": size, "seed": seed}, scene_of
    )


def _renders(run: Run, split: str, count: int, recipe: dict, scene_of: Callable[[int], Scene]) -> Path:
    samples, backend = run.settings.render.samples, run.pool.backend

    def build(folder: Path) -> None:
        def render(worker: Worker, index: int) -> None:
            frame, image = render_frame(worker, scene_of(index), samples, backend.on_gpu), image_path(split, index)
            # The image comes last, since a resumed run takes it to mean that both are there.
            write_image(folder / mask_path(image), frame.mask)
            write_image(folder / image, frame.image)
            advance()

        missing = [index for index in range(count) if not (folder / image_path(split, index)).exists()]
        with run.progress.task(f"Rendering {split}", count, done=count - len(missing)) as advance:
            run.pool.run(render, missing)
        scenes = enumerate(map(scene_of, range(count)))
        truths = (Truth(image_path(split, n), s.camera, s.instances, (0,) * len(s.instances)) for n, s in scenes)
        write_truth(folder, split, truths, [run.instrument])

    inputs = recipe | {
        "version": VERSION,
        "shape": run.instrument.shape_hash,
        "split": split,
        "count": count,
        "samples": samples,
        "renderer": [backend.name, backend.blender_version],
    }
    return run.store.folder("renders", f"{run.instrument.name}-{split}", inputs, build)
