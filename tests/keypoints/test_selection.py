import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.surface import sample_surface
from surgikey.keypoints.backproject import features_on_mesh
from surgikey.keypoints.detectors import DETECTORS
from surgikey.keypoints.frequency import FrequencyMap, merge_features
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import Visibility, label_instance
from surgikey.keypoints.partition import partition
from surgikey.keypoints.select import select_keypoints

CAMERA = Camera(np.array([[1000, 0, 319.5], [0, 1000, 239.5], [0, 0, 1]]), 640, 480)


def boxes(*bounds):
    mesh = trimesh.util.concatenate([trimesh.creation.box(bounds=each) for each in bounds])
    return Instrument("boxes", np.array(mesh.vertices), np.array(mesh.faces), np.zeros(len(mesh.faces), int))


PLATE = boxes([[-50, -10, 0], [50, 10, 2]])
FACING = Instance(PLATE, np.eye(3), np.array([0, 0, 250.0]))


@pytest.fixture(scope="module")
def surface(scissors):
    return sample_surface(scissors)


def select(frequency_map, count):
    return select_keypoints(frequency_map, partition(frequency_map.surface, count), "a", np.eye(3))


@settings(max_examples=8)
@given(st.integers(4, 100))
@example(4)
@example(100)
def test_any_count_gives_one_point_in_each_region_kept_apart(scissors, surface, count):
    frequency = np.random.default_rng(count).random(len(surface.points_mm))
    regions = partition(surface, count)
    points_mm = select_keypoints(FrequencyMap(surface, frequency), regions, "a", scissors.axes[:2]).points_mm
    picks = [np.flatnonzero((surface.points_mm == point).all(axis=1))[0] for point in points_mm]
    assert sorted(regions.regions[picks]) == list(range(count))
    assert pdist(points_mm[:, :2]).min() > 0.3 * np.sqrt(scissors.mesh.area / count)


def test_peaks_are_found_and_a_region_without_features_says_so():
    spots = np.array([[-40, 5, 0], [12, -5, 2], [38, 0, 0]])
    views = [spots] * 3 + [spots[:1] + np.array([5, 0, 0])]
    keypoints = select(merge_features(sample_surface(PLATE), views, 100), 4)
    assert keypoints.points_mm[[0, 2, 3]] == pytest.approx(spots, abs=0.6)
    assert keypoints.featureless == [1] and -25 < keypoints.points_mm[1, 0] < 0
    assert all(0.5 < frequency <= 0.75 for frequency in keypoints.frequency[[0, 2, 3]])


def test_a_peak_on_a_border_is_picked_once():
    surface = sample_surface(PLATE)
    frequency = np.exp(-np.linalg.norm(surface.points_mm, axis=1))
    assert pdist(select(FrequencyMap(surface, frequency), 4).points_mm).min() > 12


def test_crowded_features_count_once_in_a_view():
    surface = sample_surface(PLATE)
    assert merge_features(surface, [surface.points_mm[[5] * 50], np.empty((0, 3))], 100).frequency.max() == 0.5


def test_regions_do_not_jump_between_blades_that_nearly_touch():
    surface = sample_surface(boxes([[-50, -4, 0], [50, -0.1, 1]], [[-50, 0.1, 0], [50, 4, 1]]))
    regions = partition(surface, 8).regions
    shares = [np.mean(surface.points_mm[regions == region, 1] > 0) for region in range(8)]
    assert all(share < 0.1 or share > 0.9 for share in shares)


def test_samples_avoid_surfaces_inside_the_mesh():
    points_mm = sample_surface(boxes([[-50, -10, 0], [50, 10, 10]], [[-40, -5, 2], [40, 5, 8]])).points_mm
    assert np.abs((points_mm - [0, 0, 5]) / [50, 10, 5]).max(axis=1) == pytest.approx(1)


def plate_mask():
    return cv2.rectangle(np.zeros((480, 640), np.uint8), (120, 200), (519, 279), 1, cv2.FILLED)


@pytest.mark.parametrize(("name", "tolerance_mm"), [("sift", 0.03), ("orb", 1.5)])
def test_a_spot_in_the_image_is_traced_to_its_place_on_the_mesh(name, tolerance_mm):
    y, x = np.indices((480, 640))
    spots = sum(np.exp(-((x - 399.5) ** 2 + (y - row) ** 2) / 12) for row in (219.5, 150))
    found = features_on_mesh((40 + 200 * spots).astype(np.uint8), plate_mask(), CAMERA, FACING, DETECTORS[name])
    assert len(found) and np.linalg.norm(found - [20, -5, 0], axis=1).max() < tolerance_mm


def test_a_feature_just_outside_the_outline_snaps_onto_the_mesh():
    y, x = np.indices((480, 640))
    grey = (40 + 200 * np.exp(-((x - 400) ** 2 + (y - 198) ** 2) / 12)).astype(np.uint8)
    assert features_on_mesh(grey, plate_mask(), CAMERA, FACING, DETECTORS["sift"])[0] == pytest.approx(
        [20, -10, 0], abs=0.2
    )


def test_keypoints_are_visible_hidden_or_outside():
    points_mm = np.array([[-40.0, 0, 0], [-40, 0, 2], [45, 0, 0], [0, 0, 0]])
    shifted = Instance(PLATE, np.eye(3), np.array([50, 0, 250.0]))
    cover = Instance(boxes([[35, -5, 0], [45, 5, 1]]), np.eye(3), np.array([0, 0, 200.0]))
    label = label_instance(CAMERA, [shifted, cover], 0, Keypoints("a", points_mm, np.zeros(4, int), np.ones(4)))
    assert label.visibility.tolist() == [Visibility.VISIBLE, Visibility.HIDDEN, Visibility.OUTSIDE, Visibility.HIDDEN]
    assert label.box == pytest.approx(np.array([[319.5, 199.5], [639.5, 279.5]]))
