"""`model.ply`: the instrument in millimetres, with each face's part."""

from pathlib import Path

import numpy as np
import trimesh

from surgikey.errors import InputError
from surgikey.geometry.hinge import Hinge
from surgikey.geometry.instrument import Instrument

PLY_NAME = "model.ply"


def class_file(name: str, class_id: int) -> str:
    """`model.ply` for the first class, `model-1.ply` for the next, and so for any file that each class has."""
    return Path(name).with_stem(f"{Path(name).stem}-{class_id}").name if class_id else name


def write_ply(path: Path, instrument: Instrument) -> None:
    mesh = instrument.mesh.copy()
    mesh.face_attributes["part"] = instrument.face_parts.astype(np.uint8)
    path.write_bytes(mesh.export(file_type="ply"))


def read_ply(path: Path, name: str, hinge: Hinge | None, axes: np.ndarray) -> Instrument:
    try:
        with path.open("rb") as file:
            ply = trimesh.exchange.ply.load_ply(file, skip_materials=True)
        parts = ply["metadata"]["_ply_raw"]["face"]["data"]["part"].astype(int)
    except Exception as error:  # trimesh's parser raises whatever a damaged file happens to cause
        raise InputError(f"{path} is missing or damaged") from error
    return Instrument(name, ply["vertices"].astype(float), ply["faces"], parts, hinge=hinge, known_axes=axes)
