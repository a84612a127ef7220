"""The objects in Blender's scene. They are made once and changed for each shot, so that Cycles keeps its data."""

from itertools import pairwise

import bpy
import numpy as np
from mathutils import Matrix, Vector

from surgikey.scenes.look import MAX_LAMPS, Ground, Lamp
from surgikey.scenes.patterns import pattern_tile

from .messages import Shot
from .startup import Light, camera, objects

SHARP_EDGE_DEG = 38
GROUND_REACH = 60
OPENCV_TO_BLENDER_CAMERA = np.diag([1.0, -1.0, -1.0, 1.0])


class Studio:
    def __init__(self, parts: list[tuple[np.ndarray, np.ndarray]]) -> None:
        steel, self._steel = _material("ShaderNodeBsdfAnisotropic")
        self._steel.distribution = "GGX"
        self.parts = [_part(vertices, faces, steel) for vertices, faces in parts]
        self.ground = objects.create_primitive("PLANE", size=2 * GROUND_REACH).blender_obj
        self._matte_material, self._matte = _material("ShaderNodeBsdfDiffuse")
        self.ground.data.materials.append(self._matte_material)
        self._lamps = [Light("AREA") for _ in range(MAX_LAMPS)]
        self._sky = bpy.context.scene.world.node_tree.nodes["Background"]

    def arrange(self, shot: Shot) -> None:
        look = shot.look
        bpy.context.scene.camera.matrix_world = Matrix(shot.camera_to_ground @ OPENCV_TO_BLENDER_CAMERA)
        for part, pose in zip(self.parts, shot.parts_to_ground, strict=True):
            part.matrix_world = Matrix(pose)
        self._steel.inputs["Color"].default_value = (*look.steel.colour, 1)
        self._steel.inputs["Roughness"].default_value = look.steel.roughness
        self._matte.inputs["Color"].default_value = (*look.ground.colour, 1)
        self._sky.inputs["Color"].default_value = (*look.ambient, 1)
        for number, light in enumerate(self._lamps):
            light.blender_obj.hide_render = number >= len(look.lamps)
        for light, lamp in zip(self._lamps, look.lamps, strict=False):
            _aim(light, lamp)
        self._draw_pattern(look.ground if any(layer.shows == "all" for layer in shot.layers) else None)

    def show(self, shows: str) -> None:
        self.ground.visible_camera = shows != "instruments"
        for part in self.parts:
            part.visible_camera = shows != "ground"
        bpy.context.scene.render.film_transparent = shows == "instruments"

    @staticmethod
    def set_lens(K: np.ndarray, size: tuple[int, int]) -> None:
        camera.set_intrinsics_from_K_matrix(K, *size, clip_start=0.01, clip_end=1000)

    def _draw_pattern(self, ground: Ground | None) -> None:
        """Texture the ground for a whole-frame render. A separate ground layer is plain, and gets its pattern later."""
        tree = self._matte_material.node_tree
        for node in [node for node in tree.nodes if node.type in ("TEX_IMAGE", "MAPPING", "NEW_GEOMETRY", "VECT_MATH")]:
            tree.nodes.remove(node)
        if ground is None:
            return
        kinds = ("NewGeometry", "Mapping", "TexImage", "VectorMath")
        geometry, mapping, texture, albedo = (tree.nodes.new(f"ShaderNode{kind}") for kind in kinds)
        mapping.inputs["Location"].default_value = (*ground.offset, 0)
        mapping.inputs["Rotation"].default_value = (0, 0, np.radians(ground.angle_deg))
        mapping.inputs["Scale"].default_value = [1 / ground.tile] * 3
        texture.image = bpy.data.images.get(ground.pattern) or _image(ground.pattern)
        albedo.operation = "MULTIPLY_ADD"
        albedo.inputs[1].default_value = [ground.contrast * channel for channel in ground.colour]
        albedo.inputs[2].default_value = ground.colour
        chain = (geometry, mapping, texture, albedo, self._matte)
        for source, target in pairwise(chain):
            tree.links.new(source.outputs[0], target.inputs[0])


def _material(shader: str) -> tuple[bpy.types.Material, bpy.types.Node]:
    material = bpy.data.materials.new(shader)
    material.use_nodes = True
    tree = material.node_tree
    tree.nodes.remove(tree.nodes["Principled BSDF"])
    node = tree.nodes.new(shader)
    tree.links.new(node.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    return material, node


def _part(vertices: np.ndarray, faces: np.ndarray, material: bpy.types.Material) -> bpy.types.Object:
    """Built from arrays, since Blender's importers turn axes and ignore units."""
    part = objects.create_with_empty_mesh("part").blender_obj
    part.data.from_pydata(vertices, [], faces.tolist())
    part.data.shade_smooth()
    part.data.set_sharp_from_angle(angle=np.radians(SHARP_EDGE_DEG))
    part.data.materials.append(material)
    # Large faces decide the normals; otherwise a CAD model's flat sides would bulge toward their small fillets.
    part.modifiers.new("normals", "WEIGHTED_NORMAL").keep_sharp = True
    part.data = bpy.data.meshes.new_from_object(part.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    part.modifiers.clear()
    # Cycles rebuilds a mesh's search tree for every render unless two objects share the mesh: half a second for a
    # million triangles. So each part has a speck of a copy under the ground.
    speck = part.copy()
    speck.scale, speck.location = (1e-4,) * 3, (0, 0, -10)
    bpy.context.scene.collection.objects.link(speck)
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


def _image(pattern: str) -> bpy.types.Image:
    tile = pattern_tile(pattern)
    image = bpy.data.images.new(pattern, *tile.shape, float_buffer=True, is_data=True)
    image.pixels.foreach_set(np.dstack([tile, tile, tile, np.ones_like(tile)]).ravel())
    return image
