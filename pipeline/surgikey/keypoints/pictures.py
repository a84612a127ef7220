"""Pictures of the frequency map, the regions and the keypoints on both faces of the mesh."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.rays import Hits, cast
from surgikey.keypoints.frequency import FrequencyMap
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import Visibility, label_instance
from surgikey.keypoints.markers import INK, draw_keypoints, draw_text, palette
from surgikey.keypoints.partition import Partition

WIDTH_PX = 1000
FIELD_DEG = 6
STEEL = (215, 210, 205)


@dataclass(frozen=True)
class _View:
    camera: Camera
    instance: Instance
    hits: Hits
    samples: np.ndarray
    """The surface sample nearest to each hit."""

    def paint(self, sample_colours: np.ndarray) -> np.ndarray:
        on_mesh = self.hits.instance >= 0
        image = np.full((len(on_mesh), 3), 255, np.uint8)
        shade = 0.45 + 0.55 * np.abs(self.hits.normals[on_mesh] @ [0.25, 0.35, 0.9])
        image[on_mesh] = np.clip(sample_colours[self.samples] * shade[:, None], 0, 255)
        return image.reshape(self.camera.height, self.camera.width, 3)


def draw_pictures(
    instrument: Instrument, keypoints: Keypoints, detected: tuple[FrequencyMap, Partition] | None
) -> dict[str, np.ndarray]:
    """BGR pictures by name. `detected` is what a detector's keypoints were chosen from."""
    rolls = [
        np.eye(3),
        np.diag([1.0, -1, -1]) if instrument.is_flat else np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    ]
    samples = KDTree(detected[0].surface.points_mm if detected else keypoints.points_mm)
    views = [_view(instrument, roll @ instrument.axes, samples) for roll in rolls]

    def picture(sample_colours: np.ndarray, title: str, numbered: bool) -> np.ndarray:
        images = [view.paint(sample_colours) for view in views]
        for view, image in zip(views, images, strict=True):
            if numbered:
                label = label_instance(view.camera, [view.instance], 0, keypoints)
                draw_keypoints(image, label.pixels, label.visibility == Visibility.VISIBLE)
        heading = np.full((36, WIDTH_PX, 3), 255, np.uint8)
        draw_text(heading, title, (12, 25), INK, 0.6)
        return np.vstack([heading, *images])

    plain = picture(np.tile(STEEL, (samples.n, 1)), "Keypoints; a hollow one is hidden from this side", True)
    if detected is None:
        return {"keypoints": plain}
    frequency_map, partition = detected
    peak = frequency_map.frequency.max()
    levels = np.rint(255 * np.sqrt(frequency_map.frequency / (peak or 1))).astype(np.uint8)
    heat = cv2.applyColorMap(levels[:, None], cv2.COLORMAP_TURBO)[:, 0]
    colours = palette(len(partition.centres))
    region_colours = np.empty_like(colours)
    region_colours[partition.regions[samples.query(keypoints.points_mm)[1]]] = colours
    return {
        "frequency": picture(heat, f"Views with a feature here: blue none, red {peak:.0%} (square-root scale)", False),
        "regions": picture(region_colours[partition.regions], f"{len(colours)} regions and their keypoints", True),
        "keypoints": plain,
    }


def _view(instrument: Instrument, rotation: np.ndarray, samples: KDTree) -> _View:
    px_per_mm = 0.92 * WIDTH_PX / instrument.length_mm
    height_px = int(np.ptp(instrument.vertices_mm @ rotation[1]) * px_per_mm) + 70
    camera = Camera.centred((WIDTH_PX, height_px), FIELD_DEG)
    instance = Instance(instrument, rotation, [0, 0, camera.K[0, 0] / px_per_mm] - rotation @ instrument.centre_mm)
    hits = cast([instance], camera.rays(np.indices((height_px, WIDTH_PX))[::-1].reshape(2, -1).T))
    return _View(camera, instance, hits, samples.query(hits.points_mm[hits.instance >= 0])[1])
