"""Find the hinge of a mesh that has two crossing halves, as scissors and clamps do."""

import cv2
import numpy as np
import trimesh
from scipy.spatial import KDTree

from surgikey.geometry.hinge import Hinge, opening_axis
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.topology import Edges

LEAST_AREA = 0.3
LEAST_LENGTH = 0.75
"""Each half has these shares of the whole."""
PLAN_PX = 400
SAMPLES = 80_000
HANDLES_APART = 0.04
SCREW = 0.08
"""In lengths of the instrument: the least distance between the handles' middles, and the largest screw."""
OPENING_DEG = 30
SHUT_DEG = 4
"""Tips that are nearer than this, seen from the hinge, were modelled shut."""


def with_proposed_hinge(rigid: Instrument, face_objects: np.ndarray) -> Instrument:
    """The instrument as it is unless its halves clearly cross. They are two objects of its file, or two shells."""
    if not rigid.is_flat:
        return rigid
    parts = _halves(rigid, face_objects)
    parts = _halves(rigid, Edges.of(rigid.faces).shells) if parts is None else parts
    if parts is None:
        return rigid
    split = rigid.divided(parts)
    points = [_aligned(split, trimesh.sample.sample_surface(m, SAMPLES, seed=0)[0]) for m in split.part_meshes]
    if (pivot := _pivot(points)) is None:
        return rigid
    toward_jaws = np.sign(pivot[0] - np.concatenate(points[:2])[:, 0].mean())
    ahead = [(half[:, 0] - pivot[0]) * toward_jaws for half in points[:2]]
    if min(min(along.max(), -along.min()) for along in ahead) < SCREW:
        return rigid
    handles = [half[along < along.min() / 2] for half, along in zip(points, ahead, strict=False)]
    tips = [half[along > 0.97 * along.max()] - pivot for half, along in zip(points, ahead, strict=False)]
    apart = handles[0][:, 1].mean() - handles[1][:, 1].mean()
    # Crossing halves change sides, so an open pair has its tips the other way round from its handles.
    first_deg, second_deg = (-np.sign(apart) * np.degrees(np.arctan2(tip[:, 1], np.abs(tip[:, 0]))) for tip in tips)
    if abs(apart) < HANDLES_APART or first_deg.mean() - second_deg.mean() < -SHUT_DEG:
        return rigid
    # A curved tip tilts the principal axes, but not the plane of the handles.
    normal = np.linalg.eigh(np.cov(np.concatenate(handles).T)).eigenvectors[:, 0] @ rigid.axes
    point_mm = (rigid.centre_mm + rigid.length_mm * pivot @ rigid.axes).round(2) + 0.0
    open_deg = first_deg.min() - second_deg.max()
    shut_deg = -float(round(open_deg)) if open_deg > SHUT_DEG else 0.0
    axis = opening_axis(normal.round(2), point_mm, split.part_meshes[:2])
    hinge = Hinge(point_mm, axis, (shut_deg, max(shut_deg + OPENING_DEG, 0)))
    return rigid.divided(_with_crumbs_joined(rigid, parts, point_mm), hinge, proposed=True)


def _aligned(instrument: Instrument, points_mm: np.ndarray) -> np.ndarray:
    return (points_mm - instrument.centre_mm) @ instrument.axes.T / instrument.length_mm


def _with_crumbs_joined(instrument: Instrument, parts: np.ndarray, pivot_mm: np.ndarray) -> np.ndarray:
    """Of the small pieces only a screw stays still. The others move with the nearer half."""
    centres_mm = instrument.mesh.triangles_center
    loose = (parts == 2) & (np.linalg.norm(centres_mm - pivot_mm, axis=1) > SCREW * instrument.length_mm)
    joined = parts.copy()
    if loose.any():
        joined[loose] = parts[parts < 2][KDTree(centres_mm[parts < 2]).query(centres_mm[loose])[1]]
    return joined


def _halves(instrument: Instrument, pieces: np.ndarray) -> np.ndarray | None:
    """Each face's part, if two of the pieces are halves and the others no more than a screw."""
    areas = np.bincount(pieces, instrument.mesh.area_faces, minlength=2) / instrument.mesh.area
    first, second = np.sort(np.argsort(-areas)[:2])
    parts = np.select([pieces == first, pieces == second], [0, 1], 2)
    along = _aligned(instrument, instrument.vertices_mm)[:, 0][instrument.faces]
    if min(areas[first], areas[second]) < LEAST_AREA or min(np.ptp(along[parts == p]) for p in (0, 1)) < LEAST_LENGTH:
        return None
    return parts if areas[first] + areas[second] > 0.9 else None


def _pivot(points: list[np.ndarray]) -> np.ndarray | None:
    """At the screw or its hole, or else where the halves overlap most widely."""
    cells = [np.rint((each[:, :2] + 0.55) * PLAN_PX).astype(int).clip(0, int(1.1 * PLAN_PX)) for each in points]
    plans = np.zeros((len(points), *[int(1.1 * PLAN_PX) + 1] * 2), np.uint8)
    for plan, own in zip(plans, cells, strict=True):
        plan[*own.T] = 1
        cv2.morphologyEx(plan, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8), plan)
    overlap = plans[0] & plans[1]
    filled = cv2.fillPoly(overlap.copy(), cv2.findContours(overlap, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], 1)
    depths = cv2.distanceTransform(filled, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    if depths.max() < 2:
        return None
    screws = (np.argwhere(marks & (depths > 0.6 * depths.max())) for marks in (*plans[2:], 1 - overlap))
    screw = next((each for each in screws if len(each) > 8 and np.ptp(each, axis=0).max() < SCREW * PLAN_PX), None)
    place = (np.argwhere(depths >= depths.max() - 0.5) if screw is None else screw).mean(axis=0) / PLAN_PX - 0.55
    both = np.concatenate(points[:2])
    heights = both[np.argsort(np.linalg.norm(both[:, :2] - place, axis=1))[: SAMPLES // 40], 2]
    return np.r_[place, (heights.min() + heights.max()) / 2]
