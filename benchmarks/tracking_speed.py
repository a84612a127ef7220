"""Frames a second of video trackers through each interface, and their memory over a long video.

    python benchmarks/tracking_speed.py VIDEO MODEL [MODEL]... [--minutes 60]

The peer is what a lab would otherwise run on each frame: stock YOLO11n-pose at 640, here untrained and only timed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

from surgikey import api
from surgikey.video import USUAL_RATE, read_video, writing_video


def repeated(clip, path, times):
    """Without encoding it again."""
    with av.open(path, "w") as target:
        for turn in range(times):
            with av.open(clip) as source:
                own = source.streams.video[0]
                stream = target.streams[0] if turn else target.add_stream_from_template(own)
                for packet in (each for each in source.demux(own) if each.dts is not None):
                    shift = turn * (own.duration + round(1 / USUAL_RATE / own.time_base))
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    target.mux(packet)


def command(*arguments):
    """Its result, its seconds, and its memory in MB once a second."""
    started, memory = time.perf_counter(), []
    line = [sys.executable, "-m", "surgikey", "track", *arguments, "--json"]
    with psutil.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while True:
            memory.append(process.memory_info().rss / 1e6)
            try:
                return json.loads(process.communicate(timeout=1)[0]), time.perf_counter() - started, memory
            except subprocess.TimeoutExpired:
                pass


def rate(work, images):
    work(images[0])
    started = time.perf_counter()
    for image in images:
        work(image)
    return len(images) / (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--minutes", type=float, default=5, help="of the long video, for the first model")
    args = parser.parse_args()
    images = [image for _, image in islice(read_video(args.video, print), 1000)]
    with tempfile.TemporaryDirectory() as name:
        folder, csv = Path(name), Path(name, "tracks.csv")
        made = {
            "1440x1080": lambda image: cv2.resize(image, (1440, 1080)),
            "empty": lambda image: cv2.blur(image, (99, 99)),
        }
        for title, change in (made | {"plain": np.asarray}).items():
            with writing_video(folder / f"{title}.mp4") as write:
                for number, image in enumerate(images):
                    write(number / USUAL_RATE, change(image))
        for model in args.models:
            print(model.name)
            print(f"  Python, arrays      {rate(api.load_tracker(model), images):5.0f} fps")
            print(f"  Python, the file    {api.track(model, args.video, csv=csv).fps:5.0f} fps")
            runs = {"the file": [args.video], "--draw": [args.video, "--draw", folder / "drawn.mp4"]}
            for title, arguments in (runs | {each: [folder / f"{each}.mp4"] for each in made}).items():
                result, seconds, _ = command(model, *arguments, "--csv", csv)
                seen = f"a tool in {result['frames_with_tool']} of {result['frames']} frames"
                print(f"  command, {title:<11}{result['fps']:5.0f} fps, {seconds:.1f} s in all, {seen}")
        repeated(folder / "plain.mp4", folder / "long.mp4", max(1, round(args.minutes * 60 * USUAL_RATE / len(images))))
        result, _, memory = command(args.models[0], folder / "long.mp4", "--csv", csv)
        fifths = " ".join(f"{max(part, default=0):.0f}" for part in np.array_split(memory, 5))
        print(f"{result['frames']} frames at {result['fps']:.0f} fps; most MB in each fifth: {fifths}")
    from surgikey.models.door import ARCHITECTURE, YOLO, contained

    with contained():
        peer = YOLO(ARCHITECTURE)
        fps = rate(lambda image: peer(image, device="cpu", verbose=False), images[:50])
    print(f"YOLO11n-pose, arrays  {fps:5.0f} fps")


if __name__ == "__main__":
    main()
