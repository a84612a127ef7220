"""What a dataset's scenes are to show: the instruments, the camera and the user's own pictures."""

import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from surgikey.config import CameraSettings, SceneKind, Settings
from surgikey.errors import InputError
from surgikey.files import file_hash
from surgikey.geometry.camera import Camera
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.rig import Rig
from surgikey.media import HDRI_SUFFIXES, IMAGE_SUFFIXES, check_image, list_images, read_hdri

MOST_PICTURES = 10_000
SHORTEST_PX = 24
LONGEST = 2.0
"""In longer sides of the image."""
NEAREST = 0.6
"""In lengths of the instrument. Any nearer, and a raised end would reach the camera."""
WIDEST_DEG = 150
FIELD_DEG = 35
USUAL_SPAN = 0.6
"""An instrument's length at the working distance, as a share of the image's shorter side."""
BASELINE = 0.2
LONGEST_BASELINE = 0.5
"""In working distances."""
MOST_DISPARITY = 0.25
"""In widths of the image."""


@dataclass(frozen=True, eq=False)
class Brief:
    instruments: tuple[Instrument, ...]
    kind: SceneKind
    size: tuple[int, int]
    seed: int = 0
    camera: CameraSettings = field(default_factory=CameraSettings)
    backgrounds: tuple[Path, ...] = ()
    hdris: tuple[Path, ...] = ()
    stereo: bool = False

    @classmethod
    def of(cls, instruments: tuple[Instrument, ...], settings: Settings) -> Brief:
        scene = settings.scene
        if scene.kind == "fixed" and (scene.backgrounds or scene.hdris):
            raise InputError("scene.backgrounds and scene.hdris need scene.kind=varied: the fixed scene never changes")
        pictures = _listed(scene.backgrounds, IMAGE_SUFFIXES), _listed(scene.hdris, HDRI_SUFFIXES)
        brief = cls(instruments, scene.kind, settings.dataset.size, settings.seed, settings.camera, *pictures)
        brief._check_camera()
        if settings.dataset.stereo:
            return replace(brief, stereo=True).with_one_lens()
        if settings.camera.baseline_mm:
            raise InputError("camera.baseline_mm needs dataset.stereo=true")
        return brief

    def with_one_lens(self) -> Brief:
        """Every scene then has the cameras of `rig`, so that one calibration serves all."""
        K, baseline_mm = self._usual_view[0].K, self.camera.baseline_mm
        if baseline_mm and not 0.002 < baseline_mm / self.working_distance_mm <= LONGEST_BASELINE:
            raise InputError(
                f"camera.baseline_mm: {baseline_mm:g} mm does not suit a working distance of "
                f"{self.working_distance_mm:.0f} mm; it may be up to half of that. Is it in millimetres?"
            )
        intrinsics = tuple(K[[0, 1, 0, 1], [0, 1, 2, 2]].tolist())
        return replace(self, camera=self.camera.model_copy(update={"intrinsics": intrinsics}))

    @cached_property
    def _usual_view(self) -> tuple[Camera, float]:
        return self._view(max(self.instruments, key=lambda each: each.length_mm), FIELD_DEG, USUAL_SPAN, 0.5)

    @property
    def working_distance_mm(self) -> float:
        return self._usual_view[1]

    @cached_property
    def rig(self) -> Rig:
        camera, distance_mm = self._usual_view
        if not self.stereo:
            return Rig.alone(camera)
        return Rig.converging(camera, self.camera.baseline_mm or BASELINE * distance_mm, distance_mm)

    @property
    def unit_mm(self) -> float:
        """The length that hands, gauze, other tools and the ground's features are sized to."""
        return float(np.mean([each.length_mm for each in self.instruments]))

    def fingerprint(self) -> dict[str, object]:
        """All that decides the scenes, but for the instruments."""
        files = {"backgrounds": self.backgrounds, "hdris": self.hdris}
        hashes = {key: [_checked_hash(path, path.stat().st_mtime_ns) for path in each] for key, each in files.items()}
        optional = self.camera.model_dump() | hashes | {"stereo": self.stereo}
        return {"kind": self.kind, "size": self.size, "seed": self.seed} | {k: v for k, v in optional.items() if v}

    def generator(self, stream: str, index: int) -> np.random.Generator:
        """Each scene has its own, so it is the same whatever else is drawn, and in any order."""
        return np.random.default_rng([self.seed, zlib.crc32(stream.encode()), index])

    def lens(self, field_deg: float) -> Camera:
        """The user's camera if there is one, and else one with this field of view."""
        if not self.camera.intrinsics:
            return Camera.centred(self.size, field_deg)
        fx, fy, cx, cy = self.camera.intrinsics
        return Camera(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), *self.size)

    def view(self, instrument: Instrument, field_deg: float, span: float, along: float) -> tuple[Camera, float]:
        """A camera, and the depth at which the instrument spans that share of the image's shorter side.

        The user's working distance overrules the depth; `along` runs from 0 to 1 over it. Without their lens too, the
        lens then gives way. A pair's depth stays where both cameras see the middle of the scene.
        """
        camera, depth_mm = self._view(instrument, field_deg, span, along)
        if not self.stereo:
            return camera, depth_mm
        reach = MOST_DISPARITY * camera.width / (camera.K[0, 0] * self.rig.baseline_mm)
        nearest_mm, farthest_mm = (1 / max(1 / self.working_distance_mm + each, 1e-9) for each in (reach, -reach))
        return camera, min(max(depth_mm, nearest_mm), farthest_mm)

    def _view(self, instrument: Instrument, field_deg: float, span: float, along: float) -> tuple[Camera, float]:
        camera, length_mm = self.lens(field_deg), instrument.length_mm
        if not self.camera.distance_mm:
            return camera, camera.K[0, 0] * length_mm / (span * min(self.size))
        depth_mm = float(np.interp(along, (0, 1), self.camera.distance_mm))
        half_field = np.arctan(max(self.size) / 2 * length_mm / (span * min(self.size) * depth_mm))
        return self.lens(min(np.degrees(2 * half_field), 100)), depth_mm

    def _check_camera(self) -> None:
        intrinsics, distance_mm = self.camera.intrinsics, self.camera.distance_mm
        if intrinsics:
            fx, fy, *centre = intrinsics
            field_deg = np.degrees(2 * np.arctan(np.hypot(*self.size) / 2 / fx))
            if field_deg > WIDEST_DEG or not 0.98 < fx / fy < 1.02:
                raise InputError(
                    "camera.intrinsics must be [fx, fy, cx, cy] in pixels, with fx and fy within 2% of each other "
                    f"and a field of view under {WIDEST_DEG} degrees, not {list(intrinsics)}"
                )
            if (np.abs(np.array(centre) / self.size - 0.5) > 0.15).any():
                raise InputError(
                    f"camera.intrinsics has its centre at {centre}, far from the middle of {self.size[0]} x "
                    f"{self.size[1]} pixels: set dataset.size to the size at which the camera was calibrated"
                )
        for instrument in self.instruments:
            for depth_mm in distance_mm or ():
                length_px = intrinsics[0] * instrument.length_mm / depth_mm if intrinsics else min(self.size)
                if depth_mm < NEAREST * instrument.length_mm or not SHORTEST_PX <= length_px <= LONGEST * max(
                    self.size
                ):
                    side = "far" if length_px < SHORTEST_PX else "near"
                    raise InputError(
                        f"camera.distance_mm: {depth_mm:g} mm is too {side} for {instrument.name}, which is "
                        f"{instrument.length_mm:.0f} mm long. Is the distance in millimetres?"
                    )


def _listed(source: Path | None, suffixes: tuple[str, ...]) -> tuple[Path, ...]:
    paths = tuple(list_images(source, suffixes)) if source else ()
    if len(paths) > MOST_PICTURES:
        raise InputError(f"{source} holds more than {MOST_PICTURES:,} pictures, the limit")
    if paths and paths[0].suffix.lower() not in suffixes:
        raise InputError(f"{source} is not a kind of picture that can be used here: use {', '.join(suffixes)}")
    return paths


@lru_cache(maxsize=2 * MOST_PICTURES)
def _checked_hash(path: Path, changed_ns: int) -> str:
    """A damaged picture is refused now, rather than halfway through the renders."""
    (read_hdri if path.suffix.lower() in HDRI_SUFFIXES else check_image)(path)
    return file_hash(path)
