"""One Blender process, seen from outside."""

import os
import pickle
import subprocess
import tempfile
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from surgikey.blender_scripts.messages import Setup, Shot
from surgikey.errors import RenderError
from surgikey.render.environment import blender_command

# Blender's memory creeps up over thousands of renders, and a new process costs about as much as ten shots.
SHOTS_PER_PROCESS = 500
ATTEMPTS = 3


class Worker:
    """Starts Blender when first needed, and again when it has died or grown old."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._blender: _Blender | None = None
        self._cancelled = False

    def render(self, shot: Shot) -> list[np.ndarray]:
        if self._blender and self._blender.shots >= SHOTS_PER_PROCESS:
            self.stop()
        for _ in range(ATTEMPTS):
            if self._cancelled:
                raise CancelledError
            self._blender = self._blender or _Blender(self._setup)
            try:
                return self._blender.ask(shot)
            except EOFError, OSError, pickle.UnpicklingError:
                last_words = self.stop()
        raise RenderError(f"Blender failed {ATTEMPTS} times on one image:\n{last_words}")

    def cancel(self) -> None:
        """From another thread: break off the render in hand, and refuse any more."""
        self._cancelled = True
        if blender := self._blender:
            blender.process.kill()

    def stop(self) -> str:
        """End the process, if there is one, and return the end of its log."""
        blender, self._blender = self._blender, None
        return blender.end() if blender else ""


class _Blender:
    def __init__(self, setup: Setup) -> None:
        self.shots = 0
        self._meshes: set[str] = set()
        self._setup = setup
        self._folder = tempfile.TemporaryDirectory(prefix="surgikey-", ignore_cleanup_errors=True)
        self._log = Path(self._folder.name, "log")
        # Blender's temporary files and preferences stay in there, apart from those of the user's own Blender.
        private = dict.fromkeys(("TMPDIR", "TEMP", "TMP", "BLENDER_USER_RESOURCES"), self._folder.name)
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                blender_command("surgikey.blender_scripts.worker", self._folder.name),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | private,
            )

    def ask(self, shot: Shot) -> list[np.ndarray]:
        assert self.process.stdin and self.process.stdout
        shot = replace(shot, meshes={key: mesh for key, mesh in shot.meshes.items() if key not in self._meshes})
        self._meshes.update(shot.meshes)
        for message in [shot] if self.shots else [self._setup, shot]:
            pickle.dump(message, self.process.stdin)
        self.process.stdin.flush()
        self.shots += 1
        return pickle.load(self.process.stdout)

    def end(self) -> str:
        self.process.kill()
        with suppress(OSError):
            self.process.communicate()
        lines = self._log.read_text(errors="replace").splitlines()[-12:] if self._log.exists() else []
        self._folder.cleanup()
        return "\n".join([*lines, f"(exit status {self.process.wait()})"])
