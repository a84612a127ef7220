import time

import numpy as np
import pytest

from surgikey.errors import InputError
from surgikey.footage import Drawings, Footage, in_order
from surgikey.media import write_image


def folder_of(folder, *names):
    for name in names:
        write_image(folder / name, np.zeros((4, 4, 3), np.uint8))
    return Footage.open(folder, sequence=True)


def test_numbered_images_are_in_the_order_of_their_numbers(tmp_path):
    frames = folder_of(tmp_path, "f10.png", "f9.png", "f100.png").frames(print)
    assert [(each.source.name, each.number) for each in frames] == [("f9.png", 0), ("f10.png", 1), ("f100.png", 2)]


def test_drawings_overwrite_neither_camera_s_images(tmp_path):
    left, right = (folder_of(tmp_path / side, "0.png") for side in ("left", "right"))
    with pytest.raises(InputError, match="overwritten"):
        Drawings.of(tmp_path / "right", left, right)


@pytest.mark.parametrize("count", [0, 1, 5, 40])
def test_threads_keep_the_order_and_draw_only_a_few_items_ahead(count):
    drawn = []

    def work(item):
        time.sleep(0.002 * (item % 3))
        return -item

    results = [(each, len(drawn)) for each in in_order(work, (drawn.append(n) or n for n in range(count)), 2)]
    assert [each for each, _ in results] == [-n for n in range(count)]
    assert all(ahead + each <= 5 for each, ahead in results)
