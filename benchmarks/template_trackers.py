"""The baselines of Sznitman et al. (2012): template trackers by SSD, SCV and mutual information; and two of today's.

The mutual information is plain, and stands in for the weighted one that the paper compares with.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from surgikey.tracking.alignment import SIDE, SPANS, level_matched, patch, settle

WIDTHS_PX = (25, 35, 50, 75)
MEMORIES = (0, 0.8)
"""The share of the template that is kept from frame to frame."""
PULLS_PX = (0, 3, 8)
"""Against drift, the first template has the last word where it differs by no more than this."""
SCV_BINS = 16
MI_BINS = 8
AROUND = np.array([1, -1, 1j, -1j])


def conditional_means(template, seen):
    """SCV: the template under the mapping of grey levels that best explains `seen`."""
    levels = (template - template.min()) / (np.ptp(template) + 1e-6) * (SCV_BINS - 1)
    bins = np.rint(levels).astype(int).ravel()
    counts = np.bincount(bins)
    means = np.bincount(bins, seen.ravel())[counts > 0] / counts[counts > 0]
    return np.interp(levels, np.flatnonzero(counts), means)


def soft_bins(image):
    levels = (image.ravel() - image.min()) / (np.ptp(image) + 1e-6) * (MI_BINS - 1)
    return np.maximum(0, 1 - abs(levels[:, None] - np.arange(MI_BINS, dtype=np.float32)))


def most_informative(template, frame, place, step):
    """Climb the mutual information itself, in ever smaller steps, which needs no Hessian to be right."""
    own = soft_bins(template)

    def information(centre):
        joint = own.T @ soft_bins(patch(frame, centre, step)) / len(own) + 1e-9
        return (joint * np.log(joint / np.outer(joint.sum(1), joint.sum(0)))).sum()

    best = information(place)
    for stride in (1, 0.5, 0.25):
        for _ in range(6):
            values = [information(each) for each in place + step * stride * AROUND]
            if max(values) <= best:
                break
            best, place = max(values), place + step * stride * AROUND[np.argmax(values)]
    return place


SEARCHES = {
    "SSD": lambda *arguments: settle(*arguments, level_matched),
    "SCV": lambda *arguments: settle(*arguments, conditional_means),
    "MI": most_informative,
}


@dataclass
class TemplateTracker:
    measure: str
    width_px: float
    memory: float
    pull_px: float

    def start(self, frame, place):
        self.place, self.steps = place, [span * self.width_px / SIDE for span in SPANS[1:]]
        self.templates = [patch(frame, place, step) for step in self.steps]
        self.first = self.templates[-1].copy()

    def __call__(self, frame):
        for template, step in zip(self.templates, self.steps, strict=True):
            self.place = SEARCHES[self.measure](template, frame, self.place, step)
        if self.pull_px:
            pulled = SEARCHES[self.measure](self.first, frame, self.place, step)
            self.place = pulled if abs(pulled - self.place) <= self.pull_px else self.place
        for template, step in zip(self.templates, self.steps, strict=True):
            template += (1 - self.memory) * (patch(frame, self.place, step) - template)
        return self.place


@dataclass
class OpticalFlow:
    """OpenCV's pyramidal Lucas-Kanade."""

    width_px: int

    def start(self, frame, place):
        self.last, self.point = frame.image, np.float32([[place.real, place.imag]])

    def __call__(self, frame):
        size = self.width_px, self.width_px
        self.point = cv2.calcOpticalFlowPyrLK(self.last, frame.image, self.point, None, winSize=size)[0]
        self.last = frame.image
        return complex(*self.point[0])


class Motionless:
    def start(self, frame, place):
        self.place = place

    def __call__(self, frame):
        return self.place


BASELINES = {
    name: [TemplateTracker(name, *each) for each in product(WIDTHS_PX, MEMORIES, PULLS_PX)] for name in SEARCHES
}
BASELINES |= {"optical flow": [OpticalFlow(width) for width in (15, 21, *WIDTHS_PX)], "motionless": [Motionless()]}
"""Each with the settings to choose from."""


def errors_px(tracker, frames, truth, restart_px=np.inf):
    """It starts from the truth, and again after each error over `restart_px`."""
    errors = [0.0]
    tracker.start(frames[0], truth[0])
    for frame, place in zip(frames[1:], truth[1:], strict=True):
        errors.append(abs(tracker(frame) - place))
        if errors[-1] > restart_px:
            tracker.start(frame, place)
    return np.array(errors)
