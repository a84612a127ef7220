"""The render worker: reads a Setup and then Shots from standard input, and answers each Shot with pixels.

It ends with the program that started it, even if that is killed, and then clears away the folder that it was given.
"""

import os
import pickle
import shutil
import sys
import threading
import time
from typing import BinaryIO


def serve(requests: BinaryIO, answers: BinaryIO) -> None:
    from . import cycles, startup, studio

    setup = pickle.load(requests)
    startup.start(setup.backend, setup.gpu_index)
    cycles.configure(setup.threads)
    stage = studio.Studio()
    while True:
        shot = pickle.load(requests)
        stage.arrange(shot)
        cycles.begin_shot(shot.layers)
        images = []
        for layer in shot.layers:
            stage.show(layer.shows)
            stage.set_lens(layer.K, layer.size)
            images.append(cycles.render(layer, shot.noise_seed))
        pickle.dump(images, answers)
        answers.flush()


def _leave() -> None:
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    os._exit(0)


def _watch(parent: int) -> None:
    """One render can take minutes."""
    while os.getppid() == parent:
        time.sleep(0.5)
    _leave()


if __name__ == "__main__":
    # Blender writes its progress to standard output, so the answers need a descriptor of their own.
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    threading.Thread(target=_watch, args=(os.getppid(),), daemon=True).start()
    try:
        serve(sys.stdin.buffer, pipe)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        _leave()
