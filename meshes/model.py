"""Model the five bundled instruments: `python -m surgikey.meshes.model` rewrites their OBJ files.

Millimetres; y runs from the handle to the tip, z is the face normal, and a hinge is at the origin.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from manifold3d import Manifold

from .solids import X, Z, bar, block, dome, grooves, prism, ring, turned_over, union

Parts = dict[str, Manifold]
FAR = (-200.0, 200.0)


def scissors() -> Parts:
    """Straight operating scissors, 145 mm, with a screw joint."""
    shank = bar(
        [
            (-7.5, -68, 0, 4.6, 3.3, 2.3),
            (-4.6, -58, 0, 3.9, 3.6, 2.6),
            (-3.1, -42, 0, 4.3, 4.0, 3.0),
            (-2.7, -24, 0, 5.2, 4.5, 3.6),
            (-1.3, -11, 0, 7.8, 4.8, 4.5),
            (0.0, 0, 0, 10.2, 4.8, 4.5),
            (0.7, 12, 0, 8.6, 4.6, 2.4),
            (0.9, 28, 0, 6.4, 3.6, 1.8),
            (0.5, 43, 0, 4.0, 2.4, 1.7),
            (0.0, 54, 0, 1.5, 1.3, 1.8),
        ]
    )
    lap = block(FAR, (-20, 60), (-9, 0.02))
    half = (shank - lap) + ring((-12.9, -77.4), (10.4, 12.6), -24, 2.9)
    head = (dome(2.7, 0.9, 2.3) - block((-0.3, 0.3), FAR, (2.55, 9))).rotate((0, 0, 35))
    return {"Left": half + head, "Right": turned_over(half + dome(1.7, 0.5, 2.3))}


def artery_clamp() -> Parts:
    """Straight Crile haemostatic forceps, 140 mm, with serrated jaws, a box joint and a ratchet."""
    jaw = bar(
        [(1.9, 4, 0, 3.8, 4.6, 4), (1.6, 14, 0, 3.2, 3.9, 3), (1.2, 27, 0, 2.4, 2.9, 2.6), (0.8, 39, 0, 1.6, 1.9, 2.3)]
    )
    teeth = grooves(np.array([(-0.12, y, 0) for y in np.arange(11, 38, 1.0)]), 0.38, Z)
    return _ring_forceps(jaw - teeth, ring_y=-87.2)


def towel_clamp() -> Parts:
    """Backhaus towel forceps, 110 mm, whose bowed jaws meet in sharp points."""
    jaw = bar(
        [
            (1.9, 4, 0, 3.8, 4.6, 4),
            (2.0, 11, 0, 3.3, 3.7, 2.8),
            (4.6, 18, 0, 2.8, 3.0, 2.2),
            (8.0, 25, 0, 2.3, 2.4, 2),
            (7.5, 31.5, 0, 1.8, 1.8, 2),
            (3.9, 35.2, 0, 1.2, 1.2, 2),
            (0.0, 36, 0, 0.35, 0.35, 2),
        ]
    )
    return _ring_forceps(jaw, ring_y=-60)


def tweezers() -> Parts:
    """Dressing forceps, 145 mm: two sprung arms with ridged grips and serrated tips."""
    stations = np.array(
        [
            (0, -72.5, 0.55, 1.3, 7.0, 6),
            (0, -60, 0.55, 1.3, 7.8, 6),
            (0, -48, 0.85, 1.0, 8.6, 6),
            (0, -22, 2.5, 1.2, 10.2, 6),
            (0, 4, 4.2, 2.0, 11.2, 6),
            (0, 24, 5.1, 2.2, 9.6, 5),
            (0, 42, 5.4, 2.2, 5.4, 3.4),
            (0, 60, 5.2, 1.8, 3.2, 2.8),
            (0, 72.5, 4.8, 1.5, 2.3, 2.6),
        ]
    )

    def along_face(y: np.ndarray, side: int, clearance: float) -> np.ndarray:
        face = stations[:, 2] + side * (stations[:, 3] / 2 + clearance)
        return np.c_[0 * y, y, np.interp(y, stations[:, 1], face)]

    grip = grooves(along_face(np.arange(-8, 28, 1.6), 1, 0.2), 0.6, X)
    teeth = grooves(along_face(np.arange(58, 71.5, 0.9), -1, 0.05), 0.3, X)
    arm = bar(stations.tolist(), X) - grip - teeth
    return {"Tweezers": arm + turned_over(arm)}


def retractor() -> Parts:
    """A Senn-Miller retractor, 160 mm: a three-pronged rake, a ridged handle, and a blade bent the other way."""
    body = bar(
        [
            (0, -79.2, -19, 1.1, 6.2, 4),
            (0, -79.4, -12, 1.2, 6.8, 5),
            (0, -79.2, -5, 1.3, 6.6, 5),
            (0, -77.6, -1.3, 1.4, 6.2, 5),
            (0, -73.5, 0, 1.6, 5.6, 4),
            (0, -66, 0, 2.2, 4.2, 3),
            (0, -52, 0, 2.9, 3.4, 2.2),
            (0, -34, 0, 3.1, 4.2, 2.6),
            (0, -20, 0, 3.2, 8.6, 5),
            (0, 0, 0, 3.2, 9.6, 6),
            (0, 20, 0, 3.2, 8.6, 5),
            (0, 34, 0, 3.1, 4.2, 2.6),
            (0, 50, 0, 2.8, 3.0, 2.1),
            (0, 59, 0, 2.2, 3.8, 2.8),
            (0, 66, 0, 1.8, 7.6, 5),
            (0, 68.5, 0, 1.7, 8.0, 5),
        ],
        X,
    )
    hook = [(65, 0, 1.6), (71, 0, 1.6), (76.5, 0.6, 1.5), (79.4, 3.6, 1.3), (78.6, 7, 0.9), (76.4, 8.8, 0.4)]
    prong = bar([(0, y, z, size, size, 2) for y, z, size in hook], X)
    rake = [
        prong.translate((0, -65, 0)).rotate((0, 0, -4 * side)).translate((2.7 * side, 65, 0)) for side in (-1, 0, 1)
    ]
    grip = grooves(np.array([(0, y, z) for y in np.arange(-18, 18.1, 2.0) for z in (-1.85, 1.85)]), 0.7, X)
    return {"Retractor": union([body - grip, *rake])}


def _ring_forceps(jaw: Manifold, ring_y: float) -> Parts:
    """Give the jaw of the left half a box joint, a shank, a ratchet and a ring, and add the right half."""
    neck_y = ring_y + 11
    shank = bar(
        [
            (-10.6, neck_y - 0.5, 0, 3.8, 3.2, 2.3),
            (-8.6, neck_y + 9, 0, 3.1, 3.2, 2.6),
            (-5.2, neck_y / 2, 0, 3.2, 3.6, 3),
            (-2.3, -14, 0, 3.6, 4.3, 3.6),
            (-1.9, -4, 0, 3.8, 4.6, 4),
        ]
    )
    ratchet_y = (neck_y + 2.2, neck_y + 6)
    saw = [point for x in np.arange(-4.5, 4.4, 1.5) for point in ((x, -0.4), (x + 1.5, 0.4))]
    valley = prism([(-4.5, -3), (12, -3), (12, 0.4), *saw[::-1]], FAR)
    middle = sum(ratchet_y) / 2
    ratchet = bar(
        [(-10.6, middle, 0, 4.4, 3.1, 4), (-4, middle - 0.5, 0, 3.8, 3.1, 5), (5, middle - 0.5, 0, 3.6, 3.0, 5)]
    )
    half = union([jaw, shank, ratchet - valley, ring((-13.6, ring_y), (10.2, 12.4), -14, 2.8)])

    box = bar([(0, -10, 0, 7.6, 5.0, 6), (0, 0, 0, 8.6, 5.2, 6), (0, 10, 0, 7.2, 4.8, 6)])
    tongue = box ^ block(FAR, FAR, (-0.9, 0.9))
    cheeks = box - block(FAR, FAR, (-1.0, 1.0))
    rivet = union([dome(1.3, 0.3, z) for z in (-2.5, 2.5)])
    return {"Left": union([half, cheeks, rivet]), "Right": turned_over(half) + tongue}


def as_obj(parts: Parts) -> str:
    """The parts as the text of an OBJ file, one object each."""
    lines, first = ["# Millimetres. Written by surgikey.meshes.model"], 1
    for name, solid in parts.items():
        mesh = solid.to_mesh()
        lines.append(f"o {name}")
        lines += [f"v {x:.4f} {y:.4f} {z:.4f}" for x, y, z in mesh.vert_properties[:, :3]]
        lines += [f"f {a} {b} {c}" for a, b, c in mesh.tri_verts + first]
        first += len(mesh.vert_properties)
    return "\n".join(lines) + "\n"


MODELS: list[Callable[[], Parts]] = [tweezers, scissors, retractor, artery_clamp, towel_clamp]

if __name__ == "__main__":
    for model in MODELS:
        Path(__file__).with_name(f"{model.__name__}.obj").write_text(as_obj(model()), newline="\n")
