"""The few kinds of solid that forged instruments are made of. Millimetres throughout."""

from collections.abc import Sequence

import numpy as np
from manifold3d import CrossSection, Manifold, Mesh, OpType
from scipy.interpolate import CubicSpline, PchipInterpolator

SIDES = 20
X, Z = (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)
Vector = tuple[float, float, float]


def bar(stations: Sequence[Sequence[float]], plane: Vector = Z) -> Manifold:
    """A bar with rounded ends through `stations`, which bends in the plane whose normal is `plane`.

    A station is (x, y, z, size in the plane, size across it, squareness); squareness 2 is an ellipse.
    """
    table = np.array(stations, float)
    knots = np.r_[0, np.cumsum(np.linalg.norm(np.diff(table[:, :3], axis=0), axis=1))]
    curve = CubicSpline(knots, table[:, :3], bc_type="natural")
    first, last = table[[0, -1], 3:5].min(axis=1) / 2
    quarter = np.linspace(0.15, np.pi / 2, 5)
    middle = np.linspace(first, knots[-1] - last, max(int(knots[-1] / 0.9), 8))[1:-1]
    along = np.r_[first * (1 - np.cos(quarter)), middle, knots[-1] - last * (1 - np.cos(quarter[::-1]))]
    sections = PchipInterpolator(knots, table[:, 3:])(along)
    sections[:, :2] *= np.r_[np.sin(quarter), np.ones(len(middle)), np.sin(quarter[::-1])][:, None]
    return _skin(curve(along), curve(along, 1), sections, plane, closed=False)


def ring(centre: tuple[float, float], radii: tuple[float, float], lean_deg: float, wire: float) -> Manifold:
    """An oval finger ring in the plane z = 0; `radii` reach the middle of its wire."""
    angle = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    path = np.c_[np.cos(angle), np.sin(angle), 0 * angle] * [*radii, 0]
    tangents = np.roll(path, -1, axis=0) - np.roll(path, 1, axis=0)
    solid = _skin(path, tangents, np.tile([wire, 1.2 * wire, 2.2], (len(angle), 1)), Z, closed=True)
    return solid.rotate((0, 0, lean_deg)).translate((*centre, 0))


def block(x: tuple[float, float], y: tuple[float, float], z: tuple[float, float]) -> Manifold:
    """A box between the given limits."""
    return Manifold.cube([high - low for low, high in (x, y, z)]).translate((x[0], y[0], z[0]))


def prism(outline_xz: Sequence[tuple[float, float]], y: tuple[float, float]) -> Manifold:
    """An anticlockwise outline in the xz plane, drawn out along y."""
    return CrossSection([outline_xz]).extrude(y[1] - y[0]).rotate((90, 0, 0)).translate((0, y[1], 0))


def grooves(centres: np.ndarray, radius: float, direction: Vector) -> Manifold:
    """Parallel cutters along X or Z, to take ridges out of a surface."""
    cutter = Manifold.cylinder(30, radius, quality=8, center=True)
    if direction == X:
        cutter = cutter.rotate((0, 90, 0))
    return union([cutter.translate(tuple(centre)) for centre in centres])


def dome(radius: float, height: float, z: float) -> Manifold:
    """A flattened ball on the z axis: the head of a screw or rivet."""
    return Manifold.sphere(1, 28).scale((radius, radius, height)).translate((0, 0, z))


def turned_over(solid: Manifold) -> Manifold:
    """The solid after a half turn about the long axis, y."""
    return solid.rotate((0, 180, 0))


def union(solids: Sequence[Manifold]) -> Manifold:
    return Manifold.batch_boolean(list(solids), OpType.Add)


def _skin(path: np.ndarray, tangents: np.ndarray, sections: np.ndarray, plane: Vector, closed: bool) -> Manifold:
    """Join superelliptic sections (size, size, squareness) along a path into a solid."""
    sideways = np.cross(plane, tangents)
    sideways /= np.linalg.norm(sideways, axis=1, keepdims=True)
    angle = (np.arange(SIDES) + 0.5) * 2 * np.pi / SIDES
    circle = np.c_[np.cos(angle), np.sin(angle)]
    outline = np.sign(circle) * np.abs(circle) ** (2 / sections[:, 2, None, None]) * sections[:, None, :2] / 2
    points = path[:, None] + outline[..., :1] * sideways[:, None] + outline[..., 1:] * np.array(plane)

    index = np.arange(len(path) * SIDES).reshape(-1, SIDES)
    here, ahead = (index, np.roll(index, -1, axis=0)) if closed else (index[:-1], index[1:])
    here_next, ahead_next = np.roll(here, -1, axis=1), np.roll(ahead, -1, axis=1)
    faces = [np.stack(corners, axis=-1) for corners in ((here, here_next, ahead_next), (here, ahead_next, ahead))]
    if not closed:
        fan = np.c_[np.zeros(SIDES - 2, int), np.arange(1, SIDES - 1), np.arange(2, SIDES)]
        faces += [index[0][fan[:, ::-1]], index[-1][fan]]
    triangles = np.concatenate([face.reshape(-1, 3) for face in faces])
    return Manifold(Mesh(points.reshape(-1, 3).astype(np.float32), triangles.astype(np.uint32)))
