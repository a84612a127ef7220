"""A model's networks in ONNX Runtime."""

import os
from pathlib import Path

from surgikey.contents import check_unchanged
from surgikey.errors import InputError
from surgikey.models.coarse import Network

# It would report to its maker, from the moment that it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()


def onnx_runner(path: Path, threads: int) -> Network:
    check_unchanged(path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Each network has threads of its own, which would spin on the cores that the next one needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no class
        raise InputError(f"{path} is missing or damaged") from error
    name = session.get_inputs()[0].name
    return lambda array: session.run(None, {name: array})
