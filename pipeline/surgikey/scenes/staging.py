"""Lay out a varied scene: instruments lying and held, and the things over and beside them."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.visibility import visible_share
from surgikey.scenes.brief import Brief
from surgikey.scenes.poses import TOWARD_CAMERA, any_hinge_deg, any_roll_deg, any_tilt_deg, ground_frame, lying
from surgikey.scenes.props import CLUTTER, GRIP, hands
from surgikey.scenes.scene import Material, Prop, Scene
from surgikey.scenes.theatre import theatre_look

FIELD_DEG = (22, 58)
SPAN = (0.3, 1.0)
"""The leading instrument's length, were it square on to the camera, as a share of the image's shorter side."""
FURTHER_INSTANCES = (0.74, 0.21, 0.05)
"""The chances of none, one and two."""
HELD = 0.2
TOUCHED = 0.06
CUT_OFF = 0.12
CROSSING = 0.35
LEAST_VISIBLE = 0.4
EDGE_ON_DEG = 62
ATTEMPTS = 40


@dataclass
class _Pile:
    """Bodies are put down one after another, each on whatever is under it."""

    camera: Camera
    ground_to_camera: np.ndarray
    rng: np.random.Generator
    bodies: list[tuple[Instance, Material | None]] = field(default_factory=list)
    """A labelled instance has no material here."""

    @property
    def axes(self) -> np.ndarray:
        """The ground's, as columns."""
        return self.ground_to_camera[:3, :3] / np.linalg.norm(self.ground_to_camera[:3, 0])

    def under(self, pixel: np.ndarray) -> np.ndarray:
        ray, up = self.camera.rays(pixel[None])[0], self.axes[:, 2]
        return ray * (self.ground_to_camera[:3, 3] @ up) / (ray @ up)

    def put(self, body: Instance, material: Material | None, lift_mm: float = 0.0) -> Instance:
        hull = body.hull_mm() @ self.axes
        plan, level_mm = _plan(hull), self.ground_to_camera[:3, 3] @ self.axes[:, 2]
        for other in (other.hull_mm() @ self.axes for other, _ in self.bodies):
            if cv2.intersectConvexConvex(plan, _plan(other))[0] > 0:
                level_mm = max(level_mm, other[:, 2].max())
        rise_mm = level_mm + lift_mm + 0.001 * body.instrument.length_mm - hull[:, 2].min()
        self.bodies.append((replace(body, t_mm=body.t_mm + rise_mm * self.axes[:, 2]), material))
        return self.bodies[-1][0]

    def posed(self, shape: Instrument, angles_deg: tuple[float, float, float], place_mm: np.ndarray) -> Instance:
        """With its centre at the place. The angles are heading, pitch and roll."""
        R = self.axes @ Rotation.from_euler("ZYX", angles_deg, degrees=True).as_matrix() @ shape.axes
        return Instance(shape, R, place_mm - R @ shape.centre_mm, any_hinge_deg(shape, self.rng))

    def anywhere(self, body: Instance, overhang: float) -> Instance:
        """Move it from the middle to where it is in the frame, but for up to `overhang` of its extent."""
        pixels, size = self.camera.project(body.hull_mm()), np.array([self.camera.width, self.camera.height])
        low, high = pixels.min(axis=0), pixels.max(axis=0)
        room, place = np.maximum(0.94 * size - (high - low), 0) / 2, self.rng.uniform(-1, 1, 2)
        if overhang:
            axis = self.rng.integers(2)
            place[axis], room[axis] = np.sign(place[axis]), (size / 2 + (overhang - 0.5) * (high - low))[axis]
        shift_mm = self.under(size / 2 + place * room) - self.under((low + high) / 2)
        return replace(body, t_mm=body.t_mm + shift_mm)

    def along(self, body: Instance) -> np.ndarray:
        start, end = body.ends_mm()
        return start + self.rng.uniform(0.1, 0.9) * (end - start)

    def lay(self, shape: Instrument, material: Material | None, held: bool = False) -> Instance:
        rng = self.rng
        wobble = rng.uniform(-1, 1, 2) * (30 if held else 2)
        angles_deg = rng.uniform(0, 360), wobble[0], wobble[1] + any_roll_deg(shape, rng)
        if self.bodies and rng.random() < CROSSING:
            body = self.posed(shape, angles_deg, self.along(self.bodies[rng.integers(len(self.bodies))][0]))
            body = replace(body, t_mm=body.t_mm + body.ends_mm().mean(axis=0) - self.along(body))
        else:
            overhang = rng.uniform(0.05, 0.45) if rng.random() < (0.5 if material else CUT_OFF) else 0
            body = self.anywhere(self.posed(shape, angles_deg, self.ground_to_camera[:3, 3]), overhang)
        return self.put(body, material, rng.uniform(0, 0.1) * shape.length_mm if held else 0)

    def reach(self, hand: Instrument, place_mm: np.ndarray, heading_deg: float) -> None:
        """Lay its fingertips on the place."""
        body = self.posed(hand, (heading_deg, 0, self.rng.uniform(-20, 20)), place_mm)
        tips_mm = GRIP * np.linalg.norm(self.ground_to_camera[:3, 0])
        self.bodies.append((replace(body, t_mm=place_mm - body.R @ tips_mm), "glove"))


def varied_scene(brief: Brief, leader: Instrument | None, rng: np.random.Generator) -> Scene:
    """Without a `leader`, a scene that has none of the instruments."""
    look = theatre_look(brief, rng)
    for attempt in range(ATTEMPTS + 1):
        pile = _pile(brief, leader, rng, alone=attempt == ATTEMPTS)
        instances = tuple(body for body, material in pile.bodies if not material)
        props = tuple(Prop(body, material) for body, material in pile.bodies if material)
        scene = Scene(pile.camera, instances, look, pile.ground_to_camera, int(rng.integers(2**31)), props)
        if all(map(_is_fair, scene.seen_by(brief.rig))):
            break
    return scene


def bare_scene(brief: Brief, rng: np.random.Generator) -> Scene:
    """The ground alone."""
    pile = _pile(brief, None, rng, alone=True)
    return Scene(pile.camera, (), theatre_look(brief, rng), pile.ground_to_camera, 0)


def _pile(brief: Brief, leader: Instrument | None, rng: np.random.Generator, alone: bool) -> _Pile:
    def any_of(shapes: list[Instrument] | tuple[Instrument, ...]) -> Instrument:
        return shapes[rng.integers(len(shapes))]

    unit_mm, span = brief.unit_mm, np.exp(rng.triangular(*np.log([SPAN[0], 0.6, SPAN[1]])))
    camera, depth_mm = brief.view(leader or any_of(brief.instruments), rng.uniform(*FIELD_DEG), span, rng.random())
    # Many cameras look straight down on a tray.
    tilt_deg = any_tilt_deg(camera, rng) * (0.25 if rng.random() < 0.25 else 1)
    up = lying(tilt_deg, rng.uniform(0, 360), 0).apply(TOWARD_CAMERA)
    pile = _Pile(camera, ground_frame(up, depth_mm, unit_mm), rng)
    if alone:
        if leader:
            pile.put(pile.posed(leader, (rng.uniform(0, 360), 0, 0), pile.ground_to_camera[:3, 3]), None)
        return pile

    things: list[tuple[Instrument, Material | None]] = []
    things += [(any_of(brief.instruments), None) for _ in range(rng.choice(3, p=FURTHER_INSTANCES) if leader else 0)]
    for kind in CLUTTER:
        shapes = kind.shapes(brief.instruments, unit_mm)
        things += [(any_of(shapes), kind.material) for _ in range(kind.count(rng, leader is None))]
    held = leader is not None and rng.random() < HELD
    things += [(leader, None)] if leader and not held else []
    for number in rng.permutation(len(things)):
        pile.lay(*things[number])
    if leader and held:
        handle, tip = pile.lay(leader, None, held=True).ends_mm()[:: -1 if leader.tip_is_behind else 1]
        x, y, _ = (tip - handle) @ pile.axes
        heading_deg = np.degrees(np.arctan2(y, x)) + rng.uniform(-70, 70)
        pile.reach(any_of(hands(unit_mm)), handle + rng.uniform(0.05, 0.3) * (tip - handle), heading_deg)
    elif rng.random() < TOUCHED:
        pile.reach(any_of(hands(unit_mm)), pile.along(pile.bodies[-1][0]), rng.uniform(0, 360))
    return pile


def _plan(points_mm: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points_mm[:, :2].astype(np.float32))


def _is_fair(scene: Scene) -> bool:
    """Whether all is well before the camera, and each instance can be made out."""
    if any(body.hull_mm()[:, 2].min() < 0.2 * scene.ground_to_camera[2, 3] for body in scene.bodies):
        return False
    for number, instance in enumerate(scene.instances):
        sight = instance.ends_mm().mean(axis=0)
        along, _, facing = np.abs(instance.instrument.axes @ instance.R.T @ sight) / np.linalg.norm(sight)
        slant_deg = np.degrees(np.arccos(min(facing, 1)) if instance.instrument.is_flat else np.arcsin(min(along, 1)))
        if slant_deg > EDGE_ON_DEG or visible_share(scene.camera, scene.bodies, number) < LEAST_VISIBLE:
            return False
    return True
