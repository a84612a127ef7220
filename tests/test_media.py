import cv2
import numpy as np

from surgikey.media import without_bars


def test_compressed_bars_are_cut_off():
    picture = np.random.default_rng(0).integers(60, 255, (200, 210, 3), np.uint8)
    barred = cv2.copyMakeBorder(picture, 0, 0, 75, 75, cv2.BORDER_CONSTANT)
    left, corner = without_bars(cv2.imdecode(cv2.imencode(".jpg", barred, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], 1))
    assert 64 <= corner[0] <= 75 and corner[1] == 0 and left.shape[0] == 200 and 210 <= left.shape[1] <= 232


def test_a_black_background_is_kept():
    image = np.zeros((200, 300, 3), np.uint8)
    assert without_bars(image)[0].shape == image.shape
    cv2.line(image, (20, 100), (280, 100), (200, 200, 200), 9)
    assert without_bars(image)[0].shape == image.shape
