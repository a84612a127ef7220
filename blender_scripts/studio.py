"""The objects in Blender's scene. They are made once and changed for each shot, so that Cycles keeps its data."""

import bpy
import numpy as np
from mathutils import Matrix, Vector

from surgikey.scenes.look import MAX_LAMPS, Lamp

from .materials import Materials
from .messages import Shot
from .startup import Light, camera, objects

SHARP_EDGE_DEG = 38
GROUND_REACH = 60
OPENCV_TO_BLENDER_CAMERA = np.diag([1.0, -1.0, -1.0, 1.0])
PARKED = Matrix.Translation((0, 0, -10)) @ Matrix.Scale(1e-4, 4)
"""A speck under the ground."""


class Studio:
    def __init__(self) -> None:
        self._materials = Materials()
        self.ground = objects.create_primitive("PLANE", size=2 * GROUND_REACH).blender_obj
        self.ground.data.materials.append(self._materials.named["ground"])
        self._lamps = [Light("AREA") for _ in range(MAX_LAMPS)]
        self._copies: dict[str, list[bpy.types.Object]] = {}
        self._placed: list[bpy.types.Object] = []

    def arrange(self, shot: Shot) -> None:
        bpy.context.scene.camera.matrix_world = Matrix(shot.camera_to_ground @ OPENCV_TO_BLENDER_CAMERA)
        self._place(shot)
        self._materials.dress(shot)
        for number, light in enumerate(self._lamps):
            light.blender_obj.hide_render = number >= len(shot.look.lamps)
        for light, lamp in zip(self._lamps, shot.look.lamps, strict=False):
            _aim(light, lamp)

    def show(self, shows: str) -> None:
        self.ground.visible_camera = shows != "bodies"
        for part in self._placed:
            part.visible_camera = shows != "ground"
        bpy.context.scene.render.film_transparent = shows == "bodies"

    @staticmethod
    def set_lens(K: np.ndarray, size: tuple[int, int]) -> None:
        camera.set_intrinsics_from_K_matrix(K, *size, clip_start=0.01, clip_end=1000)

    def _place(self, shot: Shot) -> None:
        for part in self._placed:
            part.matrix_world = PARKED
        self._placed = []
        for body in shot.bodies:
            if body.mesh not in self._copies:
                self._copies[body.mesh] = [_part(*shot.meshes[body.mesh], self._materials.named[body.material])]
            # Cycles rebuilds a mesh's search tree for every render unless two objects share the mesh: half a second
            # for a million triangles. So the first object of each stays parked.
            first, *copies = self._copies[body.mesh]
            if not (free := [each for each in copies if each not in self._placed]):
                free = [first.copy()]
                bpy.context.scene.collection.objects.link(free[0])
                self._copies[body.mesh] += free
            free[0].matrix_world = Matrix(body.to_ground)
            self._placed.append(free[0])


def _part(vertices: np.ndarray, faces: np.ndarray, material: bpy.types.Material) -> bpy.types.Object:
    """Built from arrays, since Blender's importers turn axes and ignore units."""
    part = objects.create_with_empty_mesh("part").blender_obj
    # `from_pydata` goes through Python's lists, which for millions of triangles take seconds and gigabytes.
    for items, name, values in (
        (part.data.vertices, "co", vertices.astype(np.float32)),
        (part.data.loops, "vertex_index", faces.astype(np.int32).ravel()),
        (part.data.polygons, "loop_start", np.arange(0, faces.size, 3, dtype=np.int32)),
    ):
        items.add(len(values))
        items.foreach_set(name, values.ravel())
    part.data.update(calc_edges=True)
    part.data.shade_smooth()
    part.data.set_sharp_from_angle(angle=np.radians(SHARP_EDGE_DEG))
    part.data.materials.append(material)
    # Large faces decide the normals; otherwise a CAD model's flat sides would bulge toward their small fillets.
    part.modifiers.new("normals", "WEIGHTED_NORMAL").keep_sharp = True
    part.data = bpy.data.meshes.new_from_object(part.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    part.modifiers.clear()
    part.matrix_world = PARKED
    return part


def _aim(light: Light, lamp: Lamp) -> None:
    azimuth, elevation = np.radians([lamp.azimuth_deg, lamp.elevation_deg])
    outward = Vector((np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)))
    light.blender_obj.location = outward * lamp.distance
    light.blender_obj.rotation_euler = outward.to_track_quat("Z", "Y").to_euler()
    light.blender_obj.data.shape, light.blender_obj.data.size = "DISK", lamp.diameter
    # A disc of P watts gives an irradiance of P / (pi d^2), of which a white card shows 1 / pi.
    light.blender_obj.data.energy = max(lamp.light) * (np.pi * lamp.distance) ** 2
    light.blender_obj.data.color = [channel / max(lamp.light) for channel in lamp.light]
