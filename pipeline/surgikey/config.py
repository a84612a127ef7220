"""The settings: each is declared here once, with its default, its limits and its line of documentation."""

from collections.abc import Iterator, Mapping
from importlib.resources import files
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from surgikey.errors import InputError, choices_hint
from surgikey.typed import as_name
from surgikey.yaml_file import Record, UserPath, by_name, read_mapping, validate

_BUNDLED = {path.stem: path for path in sorted(Path(str(files("surgikey.configs"))).glob("*.yaml"))}
SWEEPS = {name: path for name, path in _BUNDLED.items() if name.endswith("_sweep")}
PRESETS = {name: path for name, path in _BUNDLED.items() if name not in SWEEPS}
PATH_SETTINGS = ("scene.backgrounds", "scene.hdris", "train.weights")
UNIT_SPELLINGS = {
    "mm": ("millimetre", "millimeter"),
    "cm": ("centimetre", "centimeter"),
    "m": ("metre", "meter"),
    "in": ("inch", "inche"),
}


def unit_symbol(value: object) -> str:
    word = str(value).strip().lower()
    return next((symbol for symbol, names in UNIT_SPELLINGS.items() if word.removesuffix("s") in names), word)


def _pair(value: object) -> object:
    if isinstance(value, str) and "," in value:
        raise ValueError(f"'{value}' may be one number or two; write it as in 1.5, or as in [1, 5]")
    return value if isinstance(value, list | tuple) else (value, value)


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    return min(pair), max(pair)


Finite = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[Finite, Field(gt=0)]
MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
Units = Annotated[Literal["mm", "cm", "m", "in"], BeforeValidator(unit_symbol)]
Side = Annotated[int, Field(ge=32, le=4096)]
Size = Annotated[tuple[Side, Side], BeforeValidator(_pair)]
ImageCount = Annotated[int, Field(ge=1, le=1_000_000)]
SceneKind = Literal["varied", "fixed"]


class FeatureSettings(Record):
    poses: int = Field(default=10, ge=1, le=100)
    """Camera poses around the instrument in which features are sought."""
    scenes: int = Field(default=100, ge=1, le=10_000)
    """Scene configurations (lights, finish, background) under which each pose is rendered."""
    size: Size = (640, 640)
    """Size of those views in pixels: one number, or `[width, height]`."""


class DatasetSettings(Record):
    size: Size = (640, 640)
    """Size of the images in pixels: one number, or `[width, height]`."""
    train: ImageCount = 1000
    """Training images."""
    val: ImageCount = 100
    """Validation images, which pick the checkpoint."""
    test: ImageCount = 100
    """Test images, which only `evaluate` sees."""
    stereo: bool = False
    """Render each scene with two calibrated cameras. The counts are then of pairs."""
    sequences: int = Field(default=0, ge=0, le=1000)
    """Short sequences of a moving instrument, which `dataset` renders as well. Nothing is trained on them."""
    frames: int = Field(default=90, ge=2, le=10_000)
    """In each sequence, at 30 a second."""
    symmetry: Literal["canonical", "ignore"] = "canonical"
    """`canonical`: label the keypoints or their twins, whichever face the camera. `ignore`: always the keypoints.

    Both recipes then learn the labels as written, and `epe_px` still forgives a twin.
    """

    @property
    def cameras(self) -> int:
        return 2 if self.stereo else 1

    def images(self, *splits: str) -> int:
        return self.cameras * sum(getattr(self, split) for split in splits)


class SceneSettings(Record):
    kind: SceneKind = "varied"
    """`varied`: a new theatre scene for each image. `fixed`: one scene with one closed instrument, in new poses."""
    backgrounds: UserPath | None = None
    """A photograph, or a folder of them, without the instruments. Two in five varied scenes lie on one."""
    hdris: UserPath | None = None
    """A panorama (`.hdr`, `.exr`), or a folder of them. Steel mirrors one in half of the varied scenes."""


class CameraSettings(Record):
    intrinsics: tuple[Positive, Positive, Finite, Finite] | None = None
    """Your camera's `[fx, fy, cx, cy]` in pixels at `dataset.size`. Unset, each varied scene draws a lens."""
    distance_mm: Annotated[tuple[Positive, Positive], BeforeValidator(_pair), AfterValidator(_rising)] | None = None
    """From the camera to the instruments: one number, or `[nearest, farthest]`. Unset, it suits their length."""
    baseline_mm: Positive | None = None
    """Between the cameras of a stereo pair. Unset, it is a fifth of the working distance."""


class RenderSettings(Record):
    samples: int = Field(default=8, ge=1, le=4096)
    """Paths traced for each pixel of the instrument, before denoising. A GPU traces four times as many instead."""


class TrainSettings(Record):
    recipe: Literal["precise", "paper"] = "precise"
    """`precise`: a small YOLO11n-pose, then refinement. `paper`: stock YOLO11n-pose training."""
    epochs: int | None = Field(default=None, ge=1, le=10_000)
    """YOLO's passes over the training images; refinement is trained in proportion.

    Unset, `paper` makes 100. `precise` shows YOLO 64,000 images of varied scenes or 24,000 of the fixed one, and with k
    instruments the root of k times as many.
    """
    size: Side | None = None
    """The longer side of YOLO's input, rounded up to a multiple of 32.

    Unset, `paper` takes the dataset's. `precise` makes the shorter side 224 px, or 160 for the fixed scene.
    """
    batch: int = Field(default=16, ge=1, le=1024)
    """Images in each of YOLO's training steps."""
    weights: UserPath | None = None
    """A YOLO pose checkpoint (`.pt`) to start from. Without one, training starts from scratch."""


class TrackerSettings(Record):
    steps: int = Field(default=7000, ge=1, le=1_000_000)
    """Batches on which the `learned` video tracker is trained."""
    stumps: int = Field(default=400, ge=10, le=2000)
    """Of the `boosted` video tracker. Its training examples grow in proportion."""
    tool_px: Annotated[Finite, Field(ge=8, le=2000)] | None = None
    """The length of a tool's jaws in the labelled videos. Unset, it comes from labelled tips or the frame's size."""


class Settings(Record):
    seed: int = Field(default=0, ge=0, le=2**31 - 1)
    """Decides every random choice."""
    units: Units | None = None
    """The mesh file's unit of length: `mm`, `cm`, `m` or `in`. Needed only where its size leaves a doubt."""
    features: FeatureSettings = FeatureSettings()
    dataset: DatasetSettings = DatasetSettings()
    scene: SceneSettings = SceneSettings()
    camera: CameraSettings = CameraSettings()
    render: RenderSettings = RenderSettings()
    train: TrainSettings = TrainSettings()
    tracker: TrackerSettings = TrackerSettings()


def load_settings(config: str | Path = "default", overrides: Mapping[str, Any] | None = None) -> Settings:
    """The defaults, changed by a preset or YAML file, then by `overrides` such as {"dataset.train": 200}."""
    path = PRESETS.get(str(config).lower(), Path(config).expanduser())
    if not path.is_file():
        raise InputError(f"config '{config}' is neither a file nor a preset. {choices_hint(str(config), PRESETS)}")
    data = dotted(read_mapping(path), str(path))
    if "instruments" in data:
        raise InputError(f"{path} is a sweep file, not a file of settings; run it with `sweep`")
    data = _with_paths_from(path.parent, data, str(path)) | dotted(overrides or {}, "settings")
    # A cluster's workers start in other folders.
    return _validated(_with_paths_from(Path.cwd(), data, "settings"), "settings")


def dotted(changes: Mapping[str, Any], source: str) -> dict[str, Any]:
    """Each setting under its whole name. The keys may be dotted already, or name whole sections."""

    def pairs() -> Iterator[tuple[str, Any]]:
        for key, value in changes.items():
            if isinstance(value, Mapping | None) and is_section(key):
                yield from ((f"{key}.{name}", each) for name, each in (value or {}).items())
            else:
                yield key, value

    try:
        return by_name(pairs())
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def is_section(key: str) -> bool:
    return as_name(key) in Settings.model_fields and isinstance(Settings.model_fields[as_name(key)].default, Record)


def _with_paths_from(folder: Path, data: dict[str, Any], source: str) -> dict[str, Any]:
    settings = _validated(data, source)
    return data | {key: folder / path for key in PATH_SETTINGS if (path := attrgetter(key)(settings))}


def _validated(data: dict[str, Any], source: str) -> Settings:
    sections: dict[str, dict[str, Any]] = {}
    others = {}
    for key, value in data.items():
        section, dot, name = key.partition(".")
        if dot and is_section(section):
            sections.setdefault(section, {})[name] = value
        else:
            others[key] = value
    return validate(Settings, sections | others, source)
