"""`model.ply`: the instrument in millimetres, with each face's part."""

from pathlib import Path

import numpy as np

from surgikey.geometry.instrument import Instrument

PLY_NAME = "model.ply"


def write_ply(path: Path, instrument: Instrument) -> None:
    mesh = instrument.mesh.copy()
    mesh.face_attributes["part"] = instrument.face_parts.astype(np.uint8)
    path.write_bytes(mesh.export(file_type="ply"))
