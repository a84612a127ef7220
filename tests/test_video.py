import av
import numpy as np
import pytest

from surgikey.errors import InputError
from surgikey.video import read_video, writing_video


def frame(number, shape=(48, 64)):
    """Its number is the column of a white line, and a white corner shows which way up it is."""
    image = np.full((*shape, 3), 20, np.uint8)
    image[24:, number] = 255
    image[:12, :12] = 255
    return image


def write(path, count, turn_deg=0, **options):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream("libx264", 25, width=64, height=48, options={"g": "5"})
        if turn_deg:
            stream.set_display_rotation(turn_deg)
        for number in range(count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame(number), format="bgr24")))
        container.mux(stream.encode())


def numbers(frames):
    return [image[30:40].mean(axis=(0, 2)).argmax() for _, image in frames]


def test_uneven_times_and_odd_sizes_survive_a_round_trip(tmp_path):
    times = [0, 0.04, 0.05, 0.5, 0.54]
    with writing_video(tmp_path / "a: é.mp4") as add:
        for number, time_s in enumerate(times):
            add(time_s, frame(number, (47, 63)))
    frames = list(read_video(tmp_path / "a: é.mp4", pytest.fail))
    assert [time_s for time_s, _ in frames] == pytest.approx(times) and numbers(frames) == [0, 1, 2, 3, 4]


def test_a_recorders_tags_need_not_be_utf8(tmp_path):
    write(tmp_path / "a.avi", 3)
    clean = (tmp_path / "a.avi").read_bytes()
    assert b"Lavf" in clean
    (tmp_path / "a.avi").write_bytes(clean.replace(b"Lavf", "Säle".encode("cp1252")))
    assert numbers(read_video(tmp_path / "a.avi", pytest.fail)) == [0, 1, 2]


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_phones_video_is_turned_upright(tmp_path, quarters):
    write(tmp_path / "a.mov", 1, 90 * quarters)
    ((_, image),) = read_video(tmp_path / "a.mov", pytest.fail)
    assert ((image > 128) == (np.rot90(frame(0), quarters) > 128)).all()


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})])
def test_a_file_that_is_cut_off_gives_its_frames_and_says_so(tmp_path, name, options):
    write(tmp_path / name, 40, **options)
    assert numbers(read_video(tmp_path / name, pytest.fail)) == list(range(40))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[: -1500 if name == "a.avi" else -700])
    notes = []
    found = numbers(read_video(tmp_path / name, notes.append))
    assert found[:5] == [0, 1, 2, 3, 4] and len(found) < 40 and "cut off" in notes[0]


def test_a_playlist_named_as_a_video_is_not_followed(tmp_path):
    write(tmp_path / "other.mp4", 3)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(InputError, match=r"a\.mp4"):
        list(read_video(tmp_path / "a.mp4", pytest.fail))


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("a.ts", "libx264", "yuv420p"), ("a.mkv", "libx264", "yuv420p"), ("a.avi", "mjpeg", "yuvj420p")],
)
def test_a_cut_is_noticed_beside_a_longer_sound_track(tmp_path, name, codec, pixels):
    path, noise = tmp_path / name, np.random.default_rng(0)
    with av.open(path, "w") as container:
        video = container.add_stream(codec, 25, width=64, height=48, pix_fmt=pixels)
        sound = container.add_stream("mp2", 48000, layout="mono", bit_rate=32000)
        for number in range(40):
            image = noise.integers(0, 255, (48, 64, 3), np.uint8)
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 3456), np.int16), format="s16", layout="mono")
            silence.sample_rate, silence.pts = 48000, number * 3456
            container.mux(sound.encode(silence))
        container.mux(video.encode())
    assert len(list(read_video(path, pytest.fail))) == 40
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])
    notes = []
    assert 5 < len(list(read_video(path, notes.append))) < 40 and "cut off" in notes[0]
