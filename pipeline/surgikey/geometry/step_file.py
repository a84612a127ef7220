"""Turn a STEP file's surfaces into triangles, with Open CASCADE.

That runs in a process of its own, since it prints to standard output and a damaged file can crash it.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from surgikey.errors import InputError

# A fiftieth of a pixel, where an instrument fills a frame of 640 px.
SAG_MM = 0.005
BEND_RADIANS = 0.3
MOST_SECONDS = 600
SCRIPT = f"""
import cascadio, pathlib, sys
pathlib.Path(sys.argv[1]).write_bytes(cascadio.load(sys.stdin.buffer.read(), "step", {SAG_MM}, {BEND_RADIANS}))
"""


def as_glb(step: bytes) -> bytes:
    """In metres, along the file's own axes."""
    with tempfile.TemporaryDirectory(prefix="surgikey-") as folder:
        glb = Path(folder, "mesh.glb")
        command = [sys.executable, "-P", "-c", SCRIPT, str(glb)]
        done = subprocess.run(command, input=step, capture_output=True, timeout=MOST_SECONDS)
        if done.returncode:
            raise ValueError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "its reader crashed")
        # Open CASCADE leaves out the faces whose parts are missing, and goes on.
        if b"Unresolved Reference" in done.stdout or not glb.stat().st_size:
            raise InputError("is cut short, damaged, or not STEP. Copy or export it again")
        return glb.read_bytes()


def length_unit(step: bytes) -> str:
    """The unit of the file's own coordinates."""
    if re.search(rb"CONVERSION_BASED_UNIT\s*\(\s*'(?i:inch)", step):
        return "in"
    prefixes = set(re.findall(rb"SI_UNIT\s*\(\s*([\w.$]+)\s*,\s*\.METRE\.", step))
    return "m" if prefixes == {b"$"} else "cm" if b".CENTI." in prefixes and b".MILLI." not in prefixes else "mm"
