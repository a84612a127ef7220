import cv2
import numpy as np
import pytest
from PIL import Image

from surgikey.errors import InputError
from surgikey.media import as_bgr, list_images, read_image, without_bars

PICTURE = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)


@pytest.mark.parametrize("suffix", [".png", ".TIF"])
@pytest.mark.parametrize("gain", [257, 16, 4, 1])
def test_16_bits_read_alike_however_many_the_sensor_fills(tmp_path, suffix, gain):
    for channels in (PICTURE, PICTURE[..., 0]):
        cv2.imwrite(tmp_path / f"a{suffix}", deep := channels.astype(np.uint16) * gain)
        for image in (read_image(tmp_path / f"a{suffix}"), as_bgr(deep)):
            assert image.dtype == np.uint8 and (image == np.atleast_3d(channels)).all()


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".webp"])
def test_alpha_is_dropped_and_a_stored_turn_is_applied(tmp_path, suffix):
    (exif := Image.Exif())[274] = 6
    sideways = Image.fromarray(np.rot90(PICTURE[..., ::-1])).convert("RGBA")
    sideways.save(tmp_path / f"é{suffix}", exif=exif, lossless=True)
    assert np.array_equal(read_image(tmp_path / f"é{suffix}"), PICTURE)


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    whole = cv2.imencode(".png", PICTURE)[1].tobytes()
    (tmp_path / "a.png").write_bytes(whole[:16] + (20_000).to_bytes(4) * 2 + whole[24:])
    with pytest.raises(InputError, match=r"a\.png has 20,000 x 20,000 pixels"):
        read_image(tmp_path / "a.png")


def test_a_folders_other_files_are_passed_over(tmp_path):
    for name in ("b.JPG", "a.png", "._a.png", "Thumbs.db", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "old.png").mkdir()
    assert [path.name for path in list_images(tmp_path)] == ["a.png", "b.JPG"]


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
