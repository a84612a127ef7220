import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from surgikey.errors import InputError
from surgikey.pose.calibration import Optics, Straightener
from surgikey.pose.calibration_file import read_calibration

SIZE = (640, 480)
K1, K2 = np.array([[700.0, 0, 330], [0, 702, 236], [0, 0, 1]]), np.array([[690.0, 0, 312], [0, 691, 249], [0, 0, 1]])
D1, D2 = np.array([[-0.3, 0.1, 1e-3, -2e-5, 0]]), np.array([[-0.25, 0.05, 0, 0, 0.01]])
R, T = cv2.Rodrigues(np.array([0.01, 0.2, -0.02]))[0], np.array([[-80.0], [1], [12]])
WHOLE = {"K1": K1, "D1": D1, "K2": K2, "D2": D2, "R": R, "T": T, "image_width": 640, "image_height": 480}


def opencv_file(path, entries):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in entries.items():
        if value is not None:
            storage.write(key, value)
    storage.release()
    return path


def assert_is_the_pair(paths):
    found = read_calibration(paths)
    for optics, K, D in zip(found.optics, (K1, K2), (D1, D2), strict=True):
        assert np.allclose(optics.K, K) and np.allclose(optics.distortion, D[0]) and optics.suits(SIZE)
    assert np.allclose(found.mounts[1, :3], np.c_[R, T], atol=1e-6)


@pytest.mark.parametrize("suffix", [".yaml", ".XML", ".json"])
@pytest.mark.parametrize(
    "names",
    [
        "K1 D1 K2 D2",
        "M1 D1 M2 D2",
        "K0 D0 K1 D1",
        "cameraMatrix1 distCoeffs1 cameraMatrix2 distCoeffs2",
        "K_left D_left K_right D_right",
        "left_camera_matrix left_distortion right_camera_matrix right_distortion",
    ],
)
def test_opencv_s_files_are_read_under_their_usual_names(tmp_path, suffix, names):
    entries = dict(zip(names.split(), (K1, D1, K2, D2), strict=True)) | {"R": R, "T": T, "R1": R.T, "R2": R.T}
    assert_is_the_pair([opencv_file(tmp_path / f"c{suffix}", entries)])


def test_files_in_parts_in_other_units_and_as_windows_saves_them_give_the_same(tmp_path):
    lenses = opencv_file(tmp_path / "intrinsics.yml", WHOLE | {"R": None, "T": None})
    text = lenses.read_text().replace("%YAML 1.2", "%YAML:1.0")
    lenses.write_text(text, "utf-8-sig", newline="\r\n")
    stand = opencv_file(tmp_path / "extrinsics.xml", {"R": cv2.Rodrigues(R)[0], "T": T / 1000, "units": "Metres"})
    assert_is_the_pair([lenses, stand])


@pytest.mark.parametrize("suffix", [".yaml", ".xml"])
def test_decimal_commas_capitals_and_old_line_ends_give_the_same(tmp_path, suffix):
    path = opencv_file(tmp_path / f"c{suffix}", WHOLE)
    first, rest = path.read_text().split("\n", 1)
    path.write_text(f"{first}\n{rest.replace(',', ';').replace('.', ',').upper()}", newline="\r")
    assert_is_the_pair([path])


@pytest.mark.parametrize("echoed", [False, True])
def test_a_ros_pair_gives_back_the_rig_that_opencv_rectified(tmp_path, echoed):
    R1, R2, P1, P2, *_ = cv2.stereoRectify(K1, D1, K2, D2, SIZE, R, T / 1000)
    names = "camera_matrix", "distortion_coefficients", "rectification_matrix", "projection_matrix"
    for side, matrices in (("left", (K1, D1, R1, P1)), ("right", (K2, D2, R2, P2))):
        rows = [each.ravel().tolist() for each in matrices]
        info = {name: {"rows": 3, "data": row} for name, row in zip(names, rows, strict=True)}
        info |= {"image_width": 640, "image_height": 480}
        if echoed:
            info = dict(zip("KDRP", rows, strict=True)) | {"width": 640, "height": 480, "roi": {"width": 0}}
        text = yaml.safe_dump(info | {"distortion_model": "plumb_bob"})
        (tmp_path / side).write_text(f"{text}---\n" * 2 if echoed else text)
    assert_is_the_pair([tmp_path / "left", tmp_path / "right"])
    assert_is_the_pair([tmp_path / "right", tmp_path / "left"])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"T": T / 1000}, r"baseline is 0\.08.*metres"),
        ({"T": T * 1000}, "unit must be wrong"),
        ({"T": T * 0}, "baseline is 0,"),
        ({"T": None}, "not R and T"),
        ({"K2": K2.T}, "K2.*transposed"),
        ({"D2": None}, "K2 has no distortion"),
        ({"D1": D1[:, :3]}, "D1 must hold"),
        ({"R": 2 * R}, "not a rotation"),
        ({"K1": None, "K2": None}, "camera matrices"),
        ({"units": "feet"}, "units must be"),
        ({"distortion_modle": "equidistant"}, "distortion_modle.*'distortion_model'"),
        ({"k1": K2}, "'k1' is given twice"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        read_calibration([opencv_file(tmp_path / "c.yaml", WHOLE | changes)])


@pytest.mark.parametrize("text", ["", "words", "<a><b></a>", "K: [1, 2", "K: {data: [[a]]}\nD: 0", "\0\1\2"])
def test_what_is_no_calibration_is_refused_by_name(tmp_path, text):
    (tmp_path / "junk.yaml").write_text(text)
    with pytest.raises(InputError, match=r"junk\.yaml"):
        read_calibration([tmp_path / "junk.yaml"])


@pytest.mark.parametrize("stated", [{}, {"image_width": None}])
def test_images_of_another_size_are_refused_and_two_views_in_one_are_split(tmp_path, stated):
    calibration = read_calibration([opencv_file(tmp_path / "c.yaml", WHOLE | stated)])
    left, right = np.zeros((480, 640, 3)), np.ones((480, 640, 3))
    for both in (np.hstack([left, right]), np.vstack([left, right])):
        assert np.array_equal(calibration.views(both, None), [left, right])
    assert len(calibration.views(left, None)) == 1
    with pytest.raises(InputError, match=r"image size.*1280 x 960"):
        calibration.views(left, np.zeros((960, 1280, 3)))


@given(st.floats(0.1, 0.9), st.floats(0.1, 0.9), st.sampled_from(["barrel", "fisheye", "squeezed"]))
def test_a_point_seen_through_a_real_lens_is_straightened_to_where_the_ideal_camera_has_it(x, y, lens):
    optics = {
        "barrel": Optics(K1, D1[0]),
        "fisheye": Optics(K1, np.array([0.05, -0.01, 0, 0]), fisheye=True),
        "squeezed": Optics(K1 * [0.5, 1, 1], np.zeros(5)),
    }[lens]
    library, pixel = cv2.fisheye if optics.fisheye else cv2, np.array([x, y]) * SIZE
    ray = np.append(library.undistortPoints(pixel[None, None], optics.K, optics.distortion), 1)
    spot = np.exp(-((np.indices(SIZE).T - pixel) ** 2).sum(axis=2) / 18).astype(np.float32)
    straighten = Straightener(optics, SIZE)
    expected, straight = straighten.camera.project(ray[None]), straighten(spot)
    straight *= (straight <= 1) & (np.linalg.norm(np.indices(straight.shape[::-1]).T - expected, axis=2) < 25)
    moments = cv2.moments(straight)
    assert np.array([moments["m10"], moments["m01"]]) / moments["m00"] == pytest.approx(expected[0], abs=0.1)
    assert straighten.bent(expected)[0] == pytest.approx(pixel, abs=0.05)
