"""Mend what exporters and scanners do to a mesh. A sound one comes out as it went in, with its corners joined."""

from dataclasses import replace

import numpy as np

from surgikey.geometry.strays import enclosed, specks
from surgikey.geometry.topology import components, first_alike
from surgikey.geometry.triangles import Triangles, spans_of, triangulated

DIGITS = 8
"""Corners that agree to this many decimals are one."""
LARGEST_HOLE = 0.25
"""As a share of its shell's area. A larger opening is the edge of a sheet, or of a patch."""
MOST_RIM = 0.25
"""A shell with more of its sides on a rim is loose patches."""
NEARLY_CLOSED = 0.1


def repaired(raw: Triangles) -> tuple[Triangles, list[str]]:
    """The mended mesh, and what was done to it."""
    mesh, done = _welded(raw), []

    def report(count: int | np.integer, what: str) -> None:
        if count:
            done.append(what.format(f"{count:,}"))

    def without(faults: np.ndarray, what: str) -> Triangles:
        report(np.count_nonzero(faults), f"left out {{}} {what}")
        return mesh.only(~faults) if faults.any() else mesh

    mesh = without(_doubled(mesh.faces) | (mesh.areas == 0), "doubled or flat triangles")
    if not len(mesh.faces):
        return mesh, done
    if len(mesh.names) > 1:
        mesh = _stitched(without(_copies(mesh), "triangles of doubled objects"))
    mesh, holes = _filled(mesh)
    report(holes, "closed {} holes")
    mesh = without(specks(mesh), "triangles of stray specks")
    mesh = without(enclosed(mesh), "hidden inner triangles")
    inward = _inward(mesh)
    report(np.count_nonzero(inward), "turned {} triangles outward")
    return replace(mesh, faces=np.where(inward[:, None], mesh.faces[:, ::-1], mesh.faces)), done


def _same_place(vertices: np.ndarray, *also: np.ndarray) -> np.ndarray:
    """For each vertex, the first one at its place."""
    return first_alike(*(np.rint(column * 10**DIGITS) for column in vertices.T), *also)


def _welded(mesh: Triangles) -> Triangles:
    """With each object's shared corners joined, as STL never has them."""
    owners = np.full(len(mesh.vertices), -1)
    owners[mesh.faces] = mesh.face_objects[:, None]
    return replace(mesh, faces=_same_place(mesh.vertices, owners)[mesh.faces]).only(np.arange(len(mesh.faces)))


def _doubled(faces: np.ndarray) -> np.ndarray:
    return first_alike(*np.sort(faces, axis=1).T) != np.arange(len(faces))


def _copies(mesh: Triangles) -> np.ndarray:
    """The faces of objects that only repeat earlier ones. Halves that merely touch keep all of theirs."""
    new = ~_doubled(_same_place(mesh.vertices)[mesh.faces])
    return np.bincount(mesh.face_objects, new)[mesh.face_objects] == 0


def _stitched(mesh: Triangles) -> Triangles:
    """Some programs write each patch of one surface as an object. Their rims are joined again."""
    rim = np.unique([mesh.edges.corner(mesh.edges.rim, onward) for onward in (0, 1)])
    if not len(rim):
        return mesh
    joined = np.arange(len(mesh.vertices))
    joined[rim] = rim[_same_place(mesh.vertices[rim])]
    return replace(mesh, faces=joined[mesh.faces]).only(np.arange(len(mesh.faces)))


def _filled(mesh: Triangles) -> tuple[Triangles, int]:
    """A hole would render as a dark spot, which detectors and networks would take for a feature."""
    edges = mesh.edges
    shells, rim = edges.shells, edges.rim
    patchy = np.bincount(shells[rim // 3], minlength=shells.max() + 1) > 3 * MOST_RIM * np.bincount(shells)
    if not len(rim := rim[~patchy[shells[rim // 3]]]):
        return mesh, 0
    import networkx

    graph = networkx.Graph()
    graph.add_weighted_edges_from(np.c_[edges.corner(rim), edges.corner(rim, 1), rim // 3].tolist(), "face")
    largest = LARGEST_HOLE * np.bincount(shells, mesh.areas)
    lids, owners = [], []
    for loop in map(np.array, networkx.cycle_basis(graph)):
        beside = graph.edges[loop[0], loop[1]]["face"]
        if loop[1] == np.roll(mesh.faces[beside], -1)[mesh.faces[beside] == loop[0]][0]:
            loop = loop[::-1]
        lid = loop[triangulated(mesh.vertices[loop])] if len(loop) > 3 else loop[None]
        areas = np.linalg.norm(spans_of(mesh.vertices, lid), axis=1)
        if 0 < areas.sum() <= largest[shells[beside]]:
            lids.append(lid[areas > 0])
            owners.append(np.full(len(lids[-1]), mesh.face_objects[beside]))
    faces, face_objects = np.concatenate([mesh.faces, *lids]), np.concatenate([mesh.face_objects, *owners])
    return replace(mesh, faces=faces, face_objects=face_objects).only(~_doubled(faces)), len(lids)


def _inward(mesh: Triangles) -> np.ndarray:
    """The faces to turn. Blender shades neighbours that turn in opposite senses as if a crease lay between them."""
    edges, count = mesh.edges, len(mesh.faces)
    shells, (first, second) = edges.shells, edges.pairs // 3
    opposed = np.equal(*edges.corner(edges.pairs))
    turned = np.zeros(count, bool)
    if opposed.any():
        # Each face is a node twice, as it is and turned. The links join those that agree.
        ends = np.r_[second + count * opposed, second + count * ~opposed]
        sense = components(np.r_[first, first + count], ends, 2 * count)
        turned = sense[:count] > sense[count:]
    signs, areas = np.where(turned, -1, 1), np.bincount(shells, mesh.areas)
    corners = mesh.vertices.take(mesh.faces[:, 0], axis=0)
    middles = np.transpose([np.bincount(shells, mesh.areas * column) / areas for column in corners.T])
    volumes = np.bincount(shells, signs * np.einsum("fi,fi->f", corners - middles[shells], mesh.spans))
    openings = np.linalg.norm([np.bincount(shells, signs * column) for column in mesh.spans.T], axis=0)
    # An open patch has no inside, and goes by most of its faces.
    outward = np.where(openings < NEARLY_CLOSED * areas, volumes, np.bincount(shells, signs * mesh.areas)) >= 0
    return turned == outward[shells]
