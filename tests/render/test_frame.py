from dataclasses import replace

import cv2
import numpy as np
import psutil
import pytest
from manifold3d import CrossSection
from matplotlib.path import Path

from surgikey.blender_scripts.messages import Setup
from surgikey.config import Settings
from surgikey.errors import RenderError
from surgikey.geometry.camera import Camera
from surgikey.render import worker_process
from surgikey.render.backdrop import paint_backdrop
from surgikey.render.frame import render_frame
from surgikey.render.layers import shot_of, whole_layer
from surgikey.render.worker_process import Worker
from surgikey.scenes.brief import Brief
from surgikey.scenes.look import FIXED_LOOK, Look, Room, Steel
from surgikey.scenes.sampling import dataset_scene, feature_scene

SAMPLES = Settings().render.samples
BACKLIGHT = 0.5
SILHOUETTE = Look((), (BACKLIGHT,) * 3, Steel((0, 0, 0), 0.3), replace(FIXED_LOOK.ground, colour=(1, 1, 1), contrast=0))


@pytest.fixture(scope="module")
def worker():
    worker = Worker(Setup("CPU", None, 2))
    yield worker
    worker.stop()


def projected_outline(scene):
    """The mesh's exact outline, by OpenCV's projection and a union of polygons: none of our geometry."""
    (instance,) = scene.instances
    pose = cv2.Rodrigues(instance.R)[0], instance.t_mm, scene.camera.K, None
    triangles = []
    for mesh, sense in zip(instance.instrument.part_meshes, (1, -1), strict=True):
        swing = cv2.Rodrigues(instance.instrument.hinge.axis * sense * np.radians(instance.hinge_deg) / 2)[0]
        corners = cv2.projectPoints(mesh.vertices @ swing.T, *pose)[0].reshape(-1, 2)[mesh.faces]
        triangles += list(corners[np.linalg.det(corners[:, 1:] - corners[:, :1]) > 0])
    return CrossSection(triangles)


def inside(outline, size):
    """Whether each pixel's centre is inside the outline."""
    centres = np.indices(size[::-1])[::-1].reshape(2, -1).T
    rings = [Path(ring).contains_points(centres) for ring in outline.to_polygons()]
    return np.logical_xor.reduce(rings).reshape(size[::-1])


def coverage_of(outline, size, fine=8):
    rings = [np.rint(((ring + 0.5) * fine - 0.5) * 16).astype(np.int32) for ring in outline.to_polygons()]
    canvas = cv2.fillPoly(np.zeros((size[1] * fine, size[0] * fine), np.uint8), rings, 255, shift=4)
    return cv2.resize(canvas, size, interpolation=cv2.INTER_AREA) / 255


def misalignment_px(coverage, expected):
    """The largest movement on the instrument under the shift, turn and zoom that best lays one on the other."""
    coverage, expected = (cv2.GaussianBlur(image.astype(float), (0, 0), 1.5) for image in (coverage, expected))
    down, across = np.gradient(expected)
    y, x = np.indices(expected.shape)
    # The last term absorbs the drawn outline being thicker than the true one.
    terms = np.stack([across, down, x * across + y * down, x * down - y * across, np.hypot(across, down)], axis=-1)
    dx, dy, zoom, turn, _ = np.linalg.lstsq(terms.reshape(-1, 5), (expected - coverage).ravel())[0]
    return np.hypot(dx + zoom * x - turn * y, dy + zoom * y + turn * x)[expected > 0.3].max()


@pytest.mark.parametrize(
    ("size", "hinge_deg", "off_centre"),
    [((640, 640), 0, 0), ((640, 360), 0, 0), ((333, 501), 25, 0), ((640, 480), 10, 7.3)],
)
def test_image_and_mask_sit_within_a_tenth_of_a_pixel_of_the_projected_mesh(
    worker, scissors, size, hinge_deg, off_centre
):
    scene = dataset_scene(Brief((scissors,), "fixed", size), "test", sum(size))
    K = scene.camera.K + np.array([[0, 0, off_centre], [0, 0, -off_centre], [0, 0, 0]])
    far_ground = scene.ground_to_camera.copy()
    far_ground[2, 3] += 10 * scissors.length_mm
    instances = (replace(scene.instances[0], hinge_deg=hinge_deg),)
    scene = replace(scene, camera=Camera(K, *size), instances=instances, look=SILHOUETTE, ground_to_camera=far_ground)
    frame, outline = render_frame(worker, scene, SAMPLES), projected_outline(scene)
    assert frame.mask[inside(outline.offset(-0.01), size)].all()
    assert not frame.mask[~inside(outline.offset(0.01), size)].any()

    expected = coverage_of(outline, size)
    srgb = frame.image[..., 1] / 255
    darkness = 1 - np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4) / BACKLIGHT
    assert misalignment_px(darkness, expected) < 0.1
    assert np.abs(darkness - expected).max() < 0.6
    nudged = cv2.warpAffine(darkness, np.array([[1, 0, 0.25], [0, 1, 0]]), size)
    assert misalignment_px(nudged, expected) > 0.15


@pytest.mark.parametrize("kind", ["fixed", "varied"])
def test_the_layers_add_up_to_a_plain_render(worker, scissors, kind):
    scene = dataset_scene(Brief((scissors,), kind, (400, 320)), "test", 1)
    plain = render_frame(worker, scene, 16, whole=True).image
    frame = render_frame(worker, scene, 64)
    assert cv2.PSNR(frame.image, plain) > 38
    assert cv2.PSNR(frame.image[frame.mask > 0], plain[frame.mask > 0]) > 29


def test_an_image_does_not_depend_on_what_the_worker_rendered_before(worker, scissors):
    scenes = [dataset_scene(Brief((scissors,), "varied", (96, 96)), "test", index) for index in range(8, 13)]
    assert {prop.material for scene in scenes for prop in scene.props} == {"steel", "glove", "gauze"}
    forth, back = ([render_frame(worker, scene, 2).image for scene in each] for each in (scenes, scenes[::-1]))
    assert np.array_equal(forth, back[::-1])


def test_steel_mirrors_the_top_of_the_users_hdri(worker, scissors, tmp_path):
    panorama = np.full((32, 64, 3), (1, 0, 0), np.float32)
    panorama[:16] = 0, 0, 9
    cv2.imwrite(tmp_path / "red above.hdr", panorama)
    scene = feature_scene(scissors, 1, (200, 200), 0, 0)
    look = replace(SILHOUETTE, steel=Steel((1, 1, 1), 0.1), room=Room(0, tmp_path / "red above.hdr"))
    frame = render_frame(worker, replace(scene, look=look), SAMPLES)
    blue, _, red = np.median(frame.image[frame.mask > 0], axis=0)
    assert red > 200 and red > blue + 60


def blenders():
    return [child for child in psutil.Process().children() if "surgikey.blender_scripts.worker" in child.cmdline()]


def test_a_worker_that_dies_or_grows_old_is_replaced_and_gives_the_same_pixels(worker, scissors, monkeypatch):
    scene = dataset_scene(Brief((scissors,), "varied", (96, 96)), "test", 0)
    before = render_frame(worker, scene, SAMPLES).image
    (first,) = blenders()
    first.kill()
    assert np.array_equal(render_frame(worker, scene, SAMPLES).image, before)
    (second,) = blenders()
    monkeypatch.setattr(worker_process, "SHOTS_PER_PROCESS", 1)
    assert np.array_equal(render_frame(worker, scene, SAMPLES).image, before)
    assert not second.is_running()


def test_pixels_do_not_depend_on_the_samples_of_earlier_jobs(worker, scissors):
    scene = dataset_scene(Brief((scissors,), "fixed", (48, 48)), "test", 0)
    worker.stop()
    first, more, _, again, more_again = (render_frame(worker, scene, count).image for count in (2, 16, 300, 2, 16))
    assert np.array_equal(first, again) and np.array_equal(more, more_again) and not np.array_equal(first, more)


def test_a_worker_that_keeps_failing_reports_blenders_words(scissors, monkeypatch):
    monkeypatch.setattr(worker_process, "ATTEMPTS", 1)
    broken = Worker(Setup("CPU", None, 1))
    scene = dataset_scene(Brief((scissors,), "fixed", (64, 64)), "test", 0)
    shot = shot_of(scene, paint_backdrop(scene), [whole_layer(scene, 1)])
    with pytest.raises(RenderError, match="KeyError"):
        broken.render(replace(shot, meshes={}))
