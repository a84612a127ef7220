"""From a calibrated camera's images, or a pair's, to poses."""

from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np
from scipy.spatial.transform import Rotation

from surgikey.following import Follower
from surgikey.geometry.instance import Instance
from surgikey.geometry.rig import Rig
from surgikey.media import as_bgr, size_of
from surgikey.models.folder import ModelFolder
from surgikey.models.picture import Picture
from surgikey.models.prediction import Predictor
from surgikey.pose.audit import Audit
from surgikey.pose.calibration import Calibration, Straightener
from surgikey.pose.method import PoseMethod
from surgikey.pose.shot import Shot, Solution
from surgikey.pose.smoothing import Smoother


@dataclass(frozen=True, eq=False)
class Pose:
    """In the left camera's frame, a point x of the user's mesh, in millimetres, is at R x + t_mm."""

    instance: int
    """In a sequence, the same for an instrument from frame to frame."""
    instrument: str
    R: np.ndarray
    t_mm: np.ndarray
    quaternion: np.ndarray
    """R as x, y, z, w. Its sign is steady in a sequence."""
    hinge_deg: float
    tip_mm: np.ndarray
    error_px: float
    """How far the measured outline is from the posed mesh's, on average."""
    placed: Instance = field(repr=False)


class PoseTracker:
    """Call it on each frame. Unless they are a `sequence`, frames are unrelated, and threads may share it."""

    def __init__(
        self, model: ModelFolder, predictor: Predictor, calibration: Calibration, sequence: bool, smooth: bool
    ) -> None:
        self._calibration, self._smooth = calibration, smooth
        self.audit = Audit(calibration.source)
        self._method = PoseMethod(model, predictor, self.audit)
        self._follower = Follower(self._method) if sequence else None
        self._straightener = lru_cache(8)(lambda camera, size: Straightener(calibration.optics[camera], size))
        self._smoothers: dict[int, Smoother] = {}
        self._quaternions: dict[int, np.ndarray] = {}

    def __call__(self, left: np.ndarray, right: np.ndarray | None = None) -> list[Pose]:
        """Images are grey, BGR or BGRA, of 8 or 16 bits. `left` alone may hold both views, side by side."""
        return self.poses(self.shot(self.views(left, right)))

    def views(self, left: np.ndarray, right: np.ndarray | None) -> list[np.ndarray]:
        return self._calibration.views(as_bgr(left), None if right is None else as_bgr(right))

    def straighteners(self, views: list[np.ndarray]) -> list[Straightener]:
        return [self._straightener(camera, size_of(image)) for camera, image in enumerate(views)]

    def shot(self, views: list[np.ndarray]) -> Shot:
        """The work that needs no earlier frame."""
        straighteners = self.straighteners(views)
        rig = Rig(tuple(each.camera for each in straighteners), self._calibration.mounts[: len(views)])
        pictures = tuple(Picture(straighten(image)) for straighten, image in zip(straighteners, views, strict=True))
        return Shot(rig, pictures, partial(self.shot, views[::-1]) if views[0].shape == views[-1].shape else None)

    def poses(self, shot: Shot) -> list[Pose]:
        if self._follower is None:
            return [_pose(n, each, each.fit.instance, None) for n, each in enumerate(self._method.scan(shot, [], True))]
        seen, poses = self._follower(shot), []
        self._smoothers = {number: each for number, each in self._smoothers.items() if number in seen}
        for number, each in seen.items():
            instance = each.fit.instance
            if self._smooth:
                instance = self._smoothers.setdefault(number, Smoother(instance))(each.fit)
            poses.append(_pose(number, each, instance, self._quaternions.get(number)))
            self._quaternions[number] = poses[-1].quaternion
        return poses


def _pose(number: int, solution: Solution, placed: Instance, last_quaternion: np.ndarray | None) -> Pose:
    quaternion = Rotation.from_matrix(placed.R).as_quat(canonical=True)
    if last_quaternion is not None and quaternion @ last_quaternion < 0:
        quaternion = -quaternion
    R, t_mm, name = placed.R.copy(), placed.t_mm.copy(), placed.instrument.name
    return Pose(number, name, R, t_mm, quaternion, placed.hinge_deg, placed.tip_mm, solution.error_px, placed)
