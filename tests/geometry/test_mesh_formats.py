import io
import zipfile
from itertools import count

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from surgikey.dataset.mesh_ply import read_ply, write_ply
from surgikey.errors import InputError
from surgikey.geometry.description import load_instrument
from surgikey.geometry.instrument import Instrument

# A notched plate, 150 x 40 x 4, whose outline cannot be fanned from its first corner.
OUTLINE = [(0, 0), (150, 0), (150, 40), (100, 40), (100, 10), (50, 10), (50, 40), (0, 40)]
CORNERS = np.array([(x, y, z) for z in (0, 4) for x, y in OUTLINE], float)
POLYGONS = [list(range(8))[::-1], list(range(8, 16)), *([n, (n + 1) % 8, (n + 1) % 8 + 8, n + 8] for n in range(8))]
VOLUME, AREA = 4 * 4500, 2 * 4500 + 4 * 440


def obj_text(corner="{}", shift=1):
    faces = (" ".join(corner.format(n + shift) for n in polygon) for polygon in POLYGONS)
    return "".join([*(f"v {x} {y} {z}\n" for x, y, z in CORNERS), *(f"f {face}\n" for face in faces)])


def step_text(unit, mm):
    """The plate as a solid of plane faces."""
    lines, numbers = [], count(1)

    def add(entity):
        lines.append(f"#{(number := next(numbers))}={entity};")
        return f"#{number}"

    def triple(kind, values):
        return add(f"{kind}('',({','.join(f'{value:.9f}' for value in values)}))")

    points, faces = [triple("CARTESIAN_POINT", corner / mm) for corner in CORNERS], []
    for polygon in POLYGONS:
        loop = add(f"POLY_LOOP('',({','.join(points[n] for n in polygon)}))")
        normal = triple("DIRECTION", np.cross(CORNERS[polygon], np.roll(CORNERS[polygon], -1, axis=0)).sum(axis=0))
        plane = add("PLANE('',%s)" % add(f"AXIS2_PLACEMENT_3D('',{points[polygon[0]]},{normal},$)"))  # noqa: UP031
        faces.append(add("FACE_SURFACE('',(%s),%s,.T.)" % (add(f"FACE_OUTER_BOUND('',{loop},.T.)"), plane)))  # noqa: UP031
    shell = add(f"CLOSED_SHELL('',({','.join(faces)}))")
    solid, length = add(f"FACETED_BREP('',{shell})"), add("(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.))")
    if unit == "in":
        factor = add(f"LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),{length})")
        exponents = add("DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.)")
        length = add(f"(CONVERSION_BASED_UNIT('INCH',{factor})LENGTH_UNIT()NAMED_UNIT({exponents}))")
    space = add(
        f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT(({length}))REPRESENTATION_CONTEXT('',''))"
    )
    shape, field = add(f"FACETED_BREP_SHAPE_REPRESENTATION('',({solid}),{space})"), add("APPLICATION_CONTEXT('')")
    contexts = add(f"PRODUCT_CONTEXT('',{field},'')"), add(f"PRODUCT_DEFINITION_CONTEXT('',{field},'design')")
    product = add(f"PRODUCT('plate','plate','',({contexts[0]}))")
    version = add(f"PRODUCT_DEFINITION_FORMATION('','',{product})")
    definition = add(f"PRODUCT_DEFINITION('','',{version},{contexts[1]})")
    defined = add(f"PRODUCT_DEFINITION_SHAPE('','',{definition})")
    add(f"SHAPE_DEFINITION_REPRESENTATION({defined},{shape})")
    header = "FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));"
    return "\r\n".join(["ISO-10303-21;HEADER;", header, "ENDSEC;DATA;", *lines, "ENDSEC;END-ISO-10303-21;"])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("é ü")

    def from_bytes(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_instrument(folder / name)

    return from_bytes


def assert_is_the_plate(instrument):
    assert instrument.mesh.is_volume
    assert (instrument.mesh.volume, instrument.mesh.area) == pytest.approx((VOLUME, AREA), rel=1e-5)
    assert instrument.mesh.bounds == pytest.approx(np.array([[0, 0, 0], [150, 40, 4]]), abs=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        obj_text(),
        obj_text().strip(),
        "mtllib gone.mtl\nusemtl steel\nvt 0 0\nvn 0 0 1\n" + obj_text("{}/1/1"),
        obj_text("{}//1", shift=-16),
        obj_text().replace(" ", "\t ").replace("\n", " # remark\r"),
        obj_text().replace(".", ","),
        obj_text().replace("f 1 2", "g side\nf 1 \\\n2").replace(".0\n", ".0 0.5 0.5 0.5\n") + "v 900 0 0\nl 1 17\n",
    ],
)
def test_obj_with_concave_polygons_reads_alike_however_it_is_written(read, text):
    assert_is_the_plate(read("a.OBJ", text))


def test_stl_reads_alike_however_it_is_written(read):
    plate = read("a.obj", obj_text()).mesh
    binary, text = plate.export(file_type="stl"), plate.export(file_type="stl_ascii")
    for content in (b"solid" + binary[5:], binary + b"\n\n", text.upper(), text.replace("\n", "\r").replace(".", ",")):
        assert_is_the_plate(read("a.stl", content))


@pytest.mark.parametrize(("unit", "mm"), [("millimeter", 1), ("inch", 25.4), ("centimeter", 10), ("micron", 0.001)])
def test_3mf_is_read_in_the_unit_that_it_declares(read, unit, mm):
    written = read("a.obj", obj_text()).mesh.copy().apply_scale(1 / mm).export(file_type="3mf")
    with zipfile.ZipFile(io.BytesIO(written)) as source, zipfile.ZipFile(changed := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'"millimeter"', f'"{unit}"'.encode()))
    assert_is_the_plate(read("a.3MF", changed.getvalue()))


@pytest.mark.parametrize(("unit", "mm"), [("mm", 1), ("in", 25.4)])
def test_step_is_read_in_its_own_unit(read, unit, mm):
    instrument = read("a.STEP", step_text(unit, mm))
    assert_is_the_plate(instrument)
    assert instrument.units == unit


def test_a_step_file_that_is_cut_short_is_refused_in_silence(read, capfd):
    with pytest.raises(InputError, match=r"a\.stp is cut short"):
        read("a.stp", step_text("mm", 1)[:2000])
    assert capfd.readouterr() == ("", "")


@pytest.fixture(scope="module")
def whole_files():
    rod = trimesh.creation.capsule(140, 4, [24, 24])
    kinds = {"a.stl": "stl", "b.stl": "stl_ascii", "a.obj": "obj", "a.ply": "ply", "a.glb": "glb", "a.3mf": "3mf"}
    files = {name: rod.export(file_type=kind) for name, kind in kinds.items()}
    return files | {"b.ply": rod.export(file_type="ply", encoding="ascii")}


@given(st.floats(0, 0.95), st.booleans())
def test_a_file_that_is_cut_short_is_refused(read, whole_files, share, at_a_line_end):
    for name, whole in whole_files.items():
        cut = whole[: int(share * len(whole))]
        with pytest.raises(InputError, match=name):
            read(name, cut[: cut.rfind("\n") + 1] if at_a_line_end and isinstance(cut, str) else cut)


@pytest.mark.parametrize("suffix", ["ply", "glb", "obj"])
def test_a_point_cloud_is_refused(read, suffix):
    with pytest.raises(InputError, match="point cloud"):
        read(f"a.{suffix}", trimesh.PointCloud(CORNERS).export(file_type=suffix))


def test_too_many_triangles_are_refused_from_the_header(read):
    with pytest.raises(InputError, match="5,000,000 triangles"):
        read("a.ply", "ply\nformat ascii 1.0\nelement vertex 3\nelement face 5000001\nend_header\n")


def test_a_stored_mesh_far_from_its_origin_keeps_its_shape(scissors, tmp_path):
    far = Instrument("a", scissors.vertices_mm + 1e7, scissors.faces, scissors.face_parts)
    write_ply(tmp_path / "a.ply", far)
    assert read_ply(tmp_path / "a.ply", "a", None, np.eye(3)).shape_hash == far.shape_hash
