"""A frequency map, or just the mesh, in; N keypoints and their pictures out."""

from pathlib import Path
from typing import Any

from surgikey.geometry.symmetry import find_symmetry
from surgikey.keypoints.baselines import BASELINES
from surgikey.keypoints.detectors import DETECTORS
from surgikey.keypoints.frequency import FrequencyMap
from surgikey.keypoints.keypoint_set import FILE_NAME, write_keypoints
from surgikey.keypoints.partition import partition
from surgikey.keypoints.pictures import draw_pictures
from surgikey.keypoints.select import select_keypoints
from surgikey.keypoints.twins import with_symmetry
from surgikey.media import write_image
from surgikey.stages import frequency
from surgikey.stages.run import Run
from surgikey.store import Step

VERSION = 2
USUAL_BYTES = 500_000


def keypoints(run: Run) -> Step:
    instrument, name, source = run.instrument, run.instrument.name, _source(run)

    def build(folder: Path) -> None:
        symmetry, detected = find_symmetry(instrument), None
        # Points on opposite faces of a flat instrument would fall together in every image, as would a shaft's.
        axes = instrument.axes[: 1 if symmetry.kind == "continuous" else 2 if instrument.is_flat else 3]
        if run.detector in BASELINES:
            chosen = BASELINES[run.detector].choose(instrument, run.nkp, axes, run.settings.seed)
        else:
            frequency_map = FrequencyMap.load(source["frequency"].folder / frequency.FILE_NAME)
            detected = frequency_map, partition(frequency_map.surface, run.nkp)
            chosen = select_keypoints(*detected, name, axes)
        if featureless := chosen.featureless:
            run.progress.note(
                f"No {run.detector} feature lies at keypoints {featureless}; they stand in for their regions"
            )
        write_keypoints(folder / FILE_NAME, [(instrument, with_symmetry(chosen, instrument, symmetry))])
        for title, picture in draw_pictures(instrument, chosen, detected).items():
            write_image(folder / f"{title}.png", picture)

    tip_mm = None if instrument.tip_mm is None else instrument.tip_mm.tolist()
    described = {"name": name, "tip_mm": tip_mm, "symmetry": instrument.declared_symmetry}
    inputs = described | source | {"version": VERSION, "nkp": run.nkp}
    return run.store.step("keypoints", run.variant, inputs, build, USUAL_BYTES)


def _source(run: Run) -> dict[str, Any]:
    """What the choice is made from."""
    if run.detector in DETECTORS:
        return {"frequency": frequency.frequency_map(run)}
    own = BASELINES[run.detector].inputs(run.instrument, run.settings.seed)
    return {"shape": run.instrument.shape_hash, run.detector: own}
