"""Video files. Frames are decoded in order, never sought, and turned upright as a player would turn them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from surgikey.errors import InputError
from surgikey.files import prepare_output, writing
from surgikey.media import check_pixels

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".wmv")
# FFmpeg goes by content, and would follow a playlist under any of those names to other files and hosts.
CONTAINERS = "mov,avi,matroska,mpeg,mpegts,mpegvideo,asf"
USUAL_RATE = 25
SLACK_S = 0.5
PACKET_BYTES = (188, 192, 204)
TICK = Fraction(1, 90_000)
TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}


@contextmanager
def _opened(path: Path) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
    try:
        container = av.open(f"file:{path}", options={"format_whitelist": CONTAINERS})
    except av.FFmpegError as error:
        raise InputError(f"{path} cannot be read as a video: it is damaged, cut short, or something else") from error
    with container:
        if (stream := container.streams.best("video")) is None:
            raise InputError(f"{path} holds no video")
        assert isinstance(stream, av.VideoStream)
        check_pixels(path, stream.cctx.width, stream.cctx.height)
        yield container, stream


def count_frames(path: Path) -> int:
    """As the file declares it, or as its duration implies."""
    with _opened(path) as (container, stream):
        return stream.frames or round((container.duration or 0) / av.time_base * (stream.guessed_rate or USUAL_RATE))


def read_video(path: Path, note: Callable[[str], None]) -> Iterator[tuple[float, np.ndarray]]:
    """Each frame's time in seconds, and the frame in BGR. A file that is cut off gives what it has, and a note."""
    with _opened(path) as (container, stream):
        count, end_s, cut_off, converter = 0, 0.0, False, VideoReformatter()
        try:
            for packet in container.demux():
                if packet.size:
                    cut_off, ticks = packet.is_corrupt, (packet.pts or packet.dts or 0) + (packet.duration or 0)
                    end_s = max(end_s, float(ticks * (packet.time_base or 0)))
                for frame in stream.decode(packet) if packet.stream_index == stream.index else ():
                    image = converter.reformat(frame, format="bgr24").to_ndarray()
                    turn = TURNS.get(frame.rotation % 360)
                    time_s = count / (stream.guessed_rate or USUAL_RATE) if frame.time is None else frame.time
                    yield float(time_s), image if turn is None else cv2.rotate(image, turn)
                    count, cut_off = count + 1, cut_off or frame.is_corrupt
            cut_off = cut_off or _ends_early(path, container, end_s)
        except av.FFmpegError:
            cut_off = True
        if not count:
            raise InputError(f"{path} holds no frame that can be decoded")
        if cut_off:
            note(f"{path} is damaged or cut off after frame {count - 1}; the results end there")


def _ends_early(path: Path, container: av.container.InputContainer, end_s: float) -> bool:
    """Some formats just end. A transport stream declares no length, but comes in packets of one size."""
    if container.format.name == "mpegts":
        return all(path.stat().st_size % size for size in PACKET_BYTES)
    # Matroska's duration counts from time 0, and other formats' from their start, so the start is not added.
    return end_s < (container.duration or 0) / av.time_base - SLACK_S


@contextmanager
def writing_video(path: Path) -> Iterator[Callable[[float, np.ndarray], None]]:
    """Yields what to call with each frame's time and BGR image. The file is H.264 in MP4."""
    prepare_output(path)
    with writing(path) as draft, av.open(f"file:{draft}", "w", "mp4") as container:
        stream = container.add_stream("libx264", options={"preset": "veryfast", "crf": "20"})
        stream.cctx.time_base, last_tick = TICK, -1

        def write(time_s: float, image: np.ndarray) -> None:
            nonlocal last_tick
            # Players need even sides.
            image = cv2.copyMakeBorder(image, 0, len(image) % 2, 0, image.shape[1] % 2, cv2.BORDER_REPLICATE)
            if last_tick < 0:
                stream.cctx.height, stream.cctx.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts = last_tick = max(round(time_s / TICK), last_tick + 1)
            frame.time_base = TICK
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode())
