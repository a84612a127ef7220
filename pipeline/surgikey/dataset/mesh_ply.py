"""`model.ply`: the instrument in millimetres, with each face's part."""

from pathlib import Path

import numpy as np
import trimesh

from surgikey.contents import check_unchanged
from surgikey.errors import InputError
from surgikey.geometry.hinge import Hinge
from surgikey.geometry.instrument import Instrument

PLY_NAME = "model.ply"
HEADER = """ply
format binary_little_endian 1.0
element vertex {}
property double x
property double y
property double z
element face {}
property list uchar int vertex_indices
property uchar part
end_header
"""


def class_file(name: str, class_id: int) -> str:
    """`model.ply` for the first class, `model-1.ply` for the next, and so for any file that each class has."""
    return Path(name).with_stem(f"{Path(name).stem}-{class_id}").name if class_id else name


def write_ply(path: Path, instrument: Instrument) -> None:
    """In double precision, which a mesh far from its origin needs and trimesh does not write."""
    faces = np.zeros(len(instrument.faces), [("count", "u1"), ("corners", "<i4", 3), ("part", "u1")])
    faces["count"], faces["corners"], faces["part"] = 3, instrument.faces, instrument.face_parts
    header = HEADER.format(len(instrument.vertices_mm), len(faces))
    path.write_bytes(header.encode() + instrument.vertices_mm.astype("<f8").tobytes() + faces.tobytes())


def read_ply(path: Path, name: str, hinge: Hinge | None, axes: np.ndarray) -> Instrument:
    check_unchanged(path)
    try:
        with path.open("rb") as file:
            ply = trimesh.exchange.ply.load_ply(file, skip_materials=True)
        parts = ply["metadata"]["_ply_raw"]["face"]["data"]["part"].astype(int)
    except Exception as error:  # trimesh's parser raises whatever a damaged file happens to cause
        raise InputError(f"{path} is missing or damaged") from error
    return Instrument(name, ply["vertices"].astype(float), ply["faces"], parts, hinge=hinge, known_axes=axes)
