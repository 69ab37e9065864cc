"""Runs a few nodes on arrays."""

import re

import numpy as np
from onnx_writer import model, port, tensor


def save(tool, nodes, inputs, constants=None, outputs="y", opset=18, declared=None):
    """Saves a model and its inputs, and returns the command that runs it. `declared` overrides the inputs' types."""
    ports = [port(name, x.shape, (declared or {}).get(name, x.dtype.name)) for name, x in inputs.items()]
    weights = [tensor(name, np.asarray(values)) for name, values in (constants or {}).items()]
    (tool.folder / "model.onnx").write_bytes(model(nodes, ports, outputs, weights, opset))
    for name, x in inputs.items():
        np.save(tool.folder / f"{name}.npy", x)
    flags = [f"--input {name}={name}.npy" for name in inputs]
    flags += [f"--output {name}={name}.out.npy" for name in outputs.split(",")]
    return f"infer model.onnx {' '.join(flags)}"


def infer(tool, nodes, inputs, constants=None, outputs="y", flags="", **options):
    """The one output, or a list of several."""
    tool(f"{save(tool, nodes, inputs, constants, outputs, **options)} {flags}")
    results = [np.load(tool.folder / f"{name}.out.npy") for name in outputs.split(",")]
    return results if len(results) > 1 else results[0]


def run(tool, nodes, inputs, constants, expected, launches, flags="", tolerance=2e-5, opset=18):
    """Checks the output "y" and the number of layers, and returns their description."""
    result = tool.call(f"{save(tool, nodes, inputs, constants, opset=opset)} --verbose {flags}")
    assert result.returncode == 0, result.stderr
    assert np.abs(np.load(tool.folder / "y.out.npy") - expected).max() <= tolerance * np.abs(expected).max()
    assert int(re.search(r"(\d+) layers", result.stderr)[1]) == launches, result.stderr
    return result.stderr


def noise(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


def floats(*values):
    return np.array(values, np.float32)


def ints(*values):
    return np.array(values, np.int64)
