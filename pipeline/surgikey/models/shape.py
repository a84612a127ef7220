"""What refinement knows of an instrument besides its mesh. None of it depends on the keypoints."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from surgikey.geometry.camera import Lens
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.outline import Creases
from surgikey.geometry.surface import farthest_points, sample_surface
from surgikey.models.crops import CropFrame

LANDMARKS = 24


@dataclass(frozen=True, eq=False)
class Shape:
    landmarks_mm: np.ndarray
    """Evenly spread points of the surface, which the refiner finds."""
    parts: np.ndarray
    creases: Creases
    frame: CropFrame
    lens: Lens
    usual_sigma: float = 0.0
    """The refiner's typical sigma on the validation split, in lengths of the instrument. It is 0 for a refiner that
    knows only the fixed scene, and so cannot tell the instrument from clutter."""

    @classmethod
    def of(cls, instrument: Instrument, frame: CropFrame, lens: Lens) -> Shape:
        surface = sample_surface(instrument)
        outermost = int(np.linalg.norm(surface.points_mm - instrument.centre_mm, axis=1).argmax())
        picks = farthest_points(surface.points_mm, outermost, LANDMARKS)
        return cls(surface.points_mm[picks], surface.parts[picks], Creases.of(instrument), frame, lens)

    def save(self, path: Path) -> None:
        creases = {f"crease_{name}": array for name, array in vars(self.creases).items()}
        own = {name: value for name, value in vars(self).items() if name != "creases"}
        np.savez(path, **own, **creases)

    @classmethod
    def load(cls, path: Path) -> Shape:
        with np.load(path) as arrays:
            creases = Creases(**{key.removeprefix("crease_"): arrays[key] for key in arrays if "crease_" in key})
            frame, lens = CropFrame(*arrays["frame"].tolist()), Lens(*arrays["lens"].tolist())
            return cls(
                arrays["landmarks_mm"], arrays["parts"], creases, frame, lens, float(arrays.get("usual_sigma", 0))
            )
