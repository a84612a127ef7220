from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from surgikey import api
from surgikey.table import write_csv
from surgikey.video import writing_video

NAMES = ["shaft", "joint", "tip_a", "=tip b"]
GROUND = cv2.resize(np.random.default_rng(0).uniform(130, 190, (9, 12, 3)), (320, 240), interpolation=cv2.INTER_CUBIC)


def tool_at(joint, angle, opening=0.4):
    return joint + np.exp(1j * angle) * np.array([-60, 0, 22 * np.exp(-1j * opening), 22 * np.exp(1j * opening)])


def picture(tools):
    image = GROUND.astype(np.uint8)
    for shaft, joint, *tips in tools:
        for end, width in ((joint + 9 * (shaft - joint), 9), *((tip, 3) for tip in tips)):
            ends = [(round(16 * each.real), round(16 * each.imag)) for each in (joint, end)]
            cv2.line(image, *ends, (60, 55, 50), width, cv2.LINE_AA, 4)
    return image


def two_tools(time):
    """One comes from the left and one from the right."""
    left = tool_at(95 + 120j + 25 * np.exp(0.21j * time), 0.3 * np.sin(0.13 * time), 0.4 + 0.1 * np.sin(time))
    return [left, tool_at(225 + 120j + 30j * np.sin(0.17 * time), np.pi + 0.3 * np.cos(0.1 * time))]


def filmed(stem, scenes):
    video, labels = stem.with_suffix(".mp4"), stem.with_suffix(".csv")
    with writing_video(video) as write:
        for number, tools in enumerate(scenes):
            write(number / 25, picture(tools))
    rows = []
    for number, tools in enumerate(scenes):
        marks = [
            (tool, name, z.real, z.imag) for tool, each in enumerate(tools) for name, z in zip(NAMES, each, strict=True)
        ]
        rows += [(number, *mark) for mark in marks or [(0, "joint", "", "")]]
    write_csv(labels, ["frame", "tool", "point", "x", "y"], rows)
    return SimpleNamespace(video=video, labels=labels, scenes=scenes, images=list(map(picture, scenes)))


@pytest.fixture(scope="session")
def lesson(tmp_path_factory):
    return filmed(tmp_path_factory.mktemp("lesson") / "lesson é", [two_tools(2 * time) for time in range(30)])


@pytest.fixture(scope="session")
def exam(tmp_path_factory):
    """No tool shows in the first three frames, and the left one is away in frames 15 to 19."""
    scenes = [[] if time < 3 else two_tools(70.5 + time)[15 <= time < 20 :] for time in range(30)]
    return filmed(tmp_path_factory.mktemp("exam") / "exam", scenes)


@pytest.fixture(scope="session")
def trackers(lesson, one_core, tmp_path_factory):
    """`boosted` has its default size: with few stumps its accuracy hangs on the seed, and so on the CPU's rounding."""
    options = {"out": tmp_path_factory.mktemp("runs"), "set": {"tracker": {"steps": 400}}, "device": "cpu"}
    with one_core():
        models = {
            m: api.tracker_train(lesson.video, lesson.labels, method=m, **options) for m in ("learned", "boosted")
        }
    return SimpleNamespace(**models, options=options)
