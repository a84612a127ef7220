"""Run a script in Blender's environment: `launch.py PACKAGE_FOLDER MODULE [ARGUMENT]...`.

surgikey is not installed there. The folder around it cannot go on the path, since the libraries beside it are built for
another Python.
"""

import runpy
import sys
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    package_folder, module = sys.argv.pop(1), sys.argv.pop(1)
    for name, folder in (("surgikey", package_folder), ("surgikey.blender_scripts", str(Path(__file__).parent))):
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [folder]
    runpy.run_module(module, run_name="__main__")
