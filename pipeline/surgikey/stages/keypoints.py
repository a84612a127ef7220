"""A frequency map in; N keypoints and their pictures out."""

from pathlib import Path

from surgikey.geometry.symmetry import find_symmetry
from surgikey.keypoints.frequency import FrequencyMap
from surgikey.keypoints.keypoint_set import FILE_NAME, write_keypoints
from surgikey.keypoints.partition import partition
from surgikey.keypoints.pictures import draw_pictures
from surgikey.keypoints.select import select_keypoints
from surgikey.keypoints.twins import with_symmetry
from surgikey.media import write_image
from surgikey.stages import frequency
from surgikey.stages.run import Run

VERSION = 2


def keypoints(run: Run) -> Path:
    source, instrument = frequency.frequency_map(run), run.instrument

    def build(folder: Path) -> None:
        frequency_map = FrequencyMap.load(source / frequency.FILE_NAME)
        regions = partition(frequency_map.surface, run.nkp)
        symmetry = find_symmetry(instrument)
        # Points on opposite faces of a flat instrument would fall together in every image, as would a shaft's.
        axes = instrument.axes[: 1 if symmetry.kind == "continuous" else 2 if instrument.is_flat else 3]
        chosen = select_keypoints(frequency_map, regions, instrument.name, axes)
        write_keypoints(folder / FILE_NAME, [(instrument, with_symmetry(chosen, instrument, symmetry))])
        for name, picture in draw_pictures(instrument, frequency_map, regions, chosen).items():
            write_image(folder / f"{name}.png", picture)

    tip_mm = None if instrument.tip_mm is None else instrument.tip_mm.tolist()
    described = {"name": instrument.name, "tip_mm": tip_mm, "symmetry": instrument.declared_symmetry}
    inputs = described | {"version": VERSION, "frequency": source, "nkp": run.nkp}
    return run.store.folder("keypoints", run.variant, inputs, build)
