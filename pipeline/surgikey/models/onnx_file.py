"""Write one network as ONNX."""

import warnings
from pathlib import Path

import torch

OPSET = 17
OUTPUTS = {
    "images": ["output0"],
    "crops": ["verdict", "pixels", "sigmas"],
    "strips": ["offsets", "sigmas"],
    "pictures": ["answers"],
}


def write_network(
    network: torch.nn.Module, path: Path, input_name: str, example: torch.Tensor, free_axes: dict[int, str]
) -> None:
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # The tracing exporter takes a second where the newer one takes twenty.
        torch.onnx.export(
            network,
            (example,),
            path,
            input_names=[input_name],
            output_names=OUTPUTS[input_name],
            dynamic_axes={input_name: free_axes} | {output: {0: "n"} for output in OUTPUTS[input_name]},
            opset_version=OPSET,
            dynamo=False,
        )
