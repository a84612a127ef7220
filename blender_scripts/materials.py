"""The shaders, built anew for each shot so that a plain finish pays for no texture."""

from typing import Any

import bpy
import numpy as np

from surgikey.scenes.look import Colour, Look, Steel

from .messages import Shot

BLOOD = (0.12, 0.004, 0.003, 1)
GAUZE = (0.8, 0.79, 0.75)


class _Graph:
    def __init__(self, owner: bpy.types.Material | bpy.types.World) -> None:
        self._tree = owner.node_tree
        self._tree.nodes.clear()

    def node(self, kind: str, inputs: dict[Any, Any] | None = None, **options: Any) -> Any:
        """The new node's outputs. An input is a value, or another node's output."""
        node = self._tree.nodes.new(f"ShaderNode{kind}")
        for name, value in options.items():
            setattr(node, name, value)
        for socket, value in (inputs or {}).items():
            if isinstance(value, bpy.types.NodeSocket):
                self._tree.links.new(value, node.inputs[socket])
            else:
                node.inputs[socket].default_value = value
        return node.outputs

    def scaled(self, vector: Any, times: Any, plus: Any = (0, 0, 0)) -> Any:
        return self.node("VectorMath", {0: vector, 1: times, 2: plus}, operation="MULTIPLY_ADD")[0]

    def noise(self, scale: tuple[float, float, float], seed: int, detail: float = 0) -> Any:
        """About 0.5, over the body's own coordinates."""
        places = self.scaled(self.node("TexCoord")["Object"], scale, (seed % 97, 0, 0))
        return self.node("TexNoise", {"Vector": places, "Scale": 1, "Detail": detail})

    def glossy(self, colour: Any, roughness: float, **inputs: Any) -> Any:
        return self.node("BsdfAnisotropic", {"Color": colour, "Roughness": roughness, **inputs}, distribution="GGX")[0]

    def matte(self, colour: Any) -> Any:
        return self.node("BsdfDiffuse", {"Color": colour})[0]

    def mix(self, share: Any, first: Any, second: Any) -> Any:
        return self.node("MixShader", {0: share, 1: first, 2: second})[0]


class Materials:
    def __init__(self) -> None:
        self.named = {name: bpy.data.materials.new(name) for name in ("steel", "glove", "gauze", "ground")}
        self._images: list[bpy.types.Image] = []

    def dress(self, shot: Shot) -> None:
        # New images are made before the old ones go, since Cycles knows an image by its address.
        old, self._images = self._images, []
        shaders = {
            "steel": lambda graph: _steel(graph, shot.look.steel, shot.look.ground.seed),
            "glove": lambda graph: graph.mix(0.05, graph.matte((*shot.look.glove, 1)), graph.glossy((1,) * 4, 0.35)),
            "gauze": lambda graph: _gauze(graph, shot.look, shot.look.ground.seed),
            "ground": lambda graph: self._ground(graph, shot.look.ground.colour, shot.albedo),
        }
        for name in {"ground", *(body.material for body in shot.bodies)}:
            graph = _Graph(self.named[name])
            graph.node("OutputMaterial", {"Surface": shaders[name](graph)})
        graph = _Graph(bpy.context.scene.world)
        graph.node("OutputWorld", {"Surface": self._room(graph, shot.look.ambient, shot.mirror_ball)})
        for image in old:
            bpy.data.images.remove(image)

    def _ground(self, graph: _Graph, colour: Colour, albedo: np.ndarray | None) -> Any:
        plain = graph.matte((*colour, 1))
        if albedo is None:
            return plain
        window = graph.node("TexCoord")["Window"]
        options = {"image": self._image(albedo[::-1]), "extension": "EXTEND", "interpolation": "Closest"}
        painted = graph.matte(graph.node("TexImage", {0: window}, **options)[0])
        return graph.mix(graph.node("LightPath")["Is Camera Ray"], plain, painted)

    def _room(self, graph: _Graph, ambient: Colour, ball: np.ndarray | None) -> Any:
        even = graph.node("Background", {"Color": (*ambient, 1)})[0]
        if ball is None:
            return even
        # Blender's mirror ball is seen from -y.
        upright = graph.node("Mapping", {0: graph.node("TexCoord")["Generated"], "Rotation": (np.pi / 2, 0, 0)})[0]
        room = graph.node("TexEnvironment", {0: upright}, image=self._image(ball * ambient), projection="MIRROR_BALL")
        # Matte things get the room's mean, which needs no samples.
        return graph.mix(graph.node("LightPath")["Is Glossy Ray"], even, graph.node("Background", {0: room[0]})[0])

    def _image(self, rgb: np.ndarray) -> bpy.types.Image:
        image = bpy.data.images.new("picture", rgb.shape[1], rgb.shape[0], float_buffer=True, is_data=True)
        image.pixels.foreach_set(np.dstack([rgb, np.ones(rgb.shape[:2])]).astype(np.float32).ravel())
        self._images.append(image)
        return image


def _steel(graph: _Graph, steel: Steel, seed: int) -> Any:
    colour, inputs = (*steel.colour, 1), {}
    if steel.brushed:
        streaks, depth = graph.noise((4, 160, 160), seed)["Fac"], steel.brushed * np.array(steel.colour)
        colour = graph.scaled(streaks, depth, steel.colour - depth / 2)
    if steel.uneven:
        tilts = graph.scaled(graph.noise((7, 14, 14), seed)["Color"], [4 * steel.uneven] * 3, [-2 * steel.uneven] * 3)
        tilted = graph.scaled(graph.node("NewGeometry")["Normal"], (1, 1, 1), tilts)
        inputs["Normal"] = graph.node("VectorMath", {0: tilted}, operation="NORMALIZE")[0]
    return _stained(graph, graph.glossy(colour, steel.roughness, **inputs), steel.stained, 14, seed)


def _gauze(graph: _Graph, look: Look, seed: int) -> Any:
    threads = graph.node("TexChecker", {0: graph.scaled(graph.node("TexCoord")["Object"], (9, 9, 0), (0, 0, 0.1))})
    cloth = graph.matte(graph.scaled(threads["Fac"], (-0.14,) * 3, GAUZE))
    return _stained(graph, cloth, 1.5 * look.steel.stained, 3, seed)


def _stained(graph: _Graph, clean: Any, share: float, scale: float, seed: int) -> Any:
    if not share:
        return clean
    level = 0.66 - 0.4 * share
    wet = graph.node("MapRange", {0: graph.noise((scale,) * 3, seed + 1, detail=2)["Fac"], 1: level, 2: level + 0.04})
    return graph.mix(wet[0], clean, graph.matte(BLOOD))
