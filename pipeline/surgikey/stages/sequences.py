"""Moving scenes in; their frames, true poses, calibration and a video of each out."""

from pathlib import Path

import numpy as np

from surgikey.contents import share_files
from surgikey.geometry.rig import SIDES
from surgikey.media import read_image
from surgikey.pose.calibration_file import CALIBRATION, write_calibration
from surgikey.scenes.motion import FRAMES_PER_S, sequence_scene
from surgikey.scenes.scene import Scene
from surgikey.stages.renders import renders, scene_recipe
from surgikey.stages.run import Run
from surgikey.store import Step
from surgikey.video import writing_video

VERSION = 1
SPLIT = "sequences"


def sequences(run: Run) -> Step:
    brief, settings = run.brief.with_one_lens(), run.settings.dataset
    shape = settings.sequences, settings.frames, settings.cameras

    def scene_of(index: int) -> Scene:
        number, frame, camera = map(int, np.unravel_index(index, shape))
        return sequence_scene(brief, settings.frames, number, frame).seen_by(brief.rig)[camera]

    def path_of(index: int) -> str:
        return _frame_path(*map(int, np.unravel_index(index, shape)))

    recipe = scene_recipe(brief) | {"motion": VERSION, "frames": settings.frames}
    rendered = renders(run, SPLIT, int(np.prod(shape)), recipe, scene_of, path_of)

    def build(folder: Path) -> None:
        share_files(rendered.folder, folder)
        write_calibration(folder / CALIBRATION, brief.rig)
        for number in range(settings.sequences):
            with writing_video(folder / f"{number:03d}.mp4") as write:
                for frame in range(settings.frames):
                    paths = (_frame_path(number, frame, camera) for camera in range(settings.cameras))
                    write(frame / FRAMES_PER_S, np.hstack([read_image(folder / path) for path in paths]))

    return run.store.step(SPLIT, run.name, {"version": VERSION, "renders": rendered}, build)


def _frame_path(number: int, frame: int, camera: int) -> str:
    return f"images/{number:03d}/{SIDES[camera]}/{frame:06d}.png"
