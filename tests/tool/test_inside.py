"""Looking into a model: its tensors, where its time goes, and where a type strays."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest
from conftest import TOOL
from onnx_writer import model, node, port, tensor

pytestmark = pytest.mark.usefixtures("importer")

X = np.linspace(1, 2, 32, dtype=np.float32).reshape(4, 8)


def save_products(tool, name="model.onnx", second=1.0):
    """The first product is small, and the second overflows F16."""
    weights = [tensor("a", np.eye(8, dtype=np.float32) * 300), tensor("b", np.eye(8, dtype=np.float32) * 300 * second)]
    nodes = [node("MatMul", "x,a", "/first"), node("Relu", "/first", "positive"), node("MatMul", "positive,b", "large")]
    (tool.folder / name).write_bytes(model([*nodes, node("Sqrt", "large", "y")], [port("x", [4, 8])], "y", weights))
    np.save(tool.folder / "x.npy", X)


def test_any_tensor_can_be_saved(tool):
    save_products(tool)
    assert "tensor       /first: MatMul" in tool("info model.onnx --tensors")
    tool("infer model.onnx --input x.npy --output /first=first.npy --output y.npy")
    assert np.allclose(np.load(tool.folder / "first.npy"), 300 * X)
    assert np.allclose(np.load(tool.folder / "y.npy"), 300 * np.sqrt(X))
    assert "info --tensors" in tool.refusal("infer model.onnx --input x.npy --output second=z.npy")


def test_the_first_tensor_to_stray_is_named(tool):
    save_products(tool)
    save_products(tool, "other.onnx", second=1.25)
    assert "the first to stray is large, from MatMul" in tool("infer model.onnx --input x.npy --type f16 --compare")
    assert "is large, from MatMul: by 0.25" in tool("infer other.onnx --input x.npy --against model.onnx")
    assert "none of 4 tensors" in tool("infer other.onnx --input x.npy --against model.onnx --tolerance 0.3")


def test_a_quantised_tensor_is_compared_as_its_readers_see_it(tool):
    """The quantiser has dropped the Relu, and the second scale is too small."""
    np.save(tool.folder / "x.npy", X - 1.5)
    inputs = [port("x", [4, 8])]
    nodes = [node("Neg", "x", "sum"), node("Relu", "sum", "first"), node("Add", "first,first", "second")]
    (tool.folder / "model.onnx").write_bytes(model([*nodes, node("Neg", "second", "y")], inputs))

    def pair(name):
        return [
            node("QuantizeLinear", f"{name},step", name + "q"),
            node("DequantizeLinear", f"{name}q,step", name + "d"),
        ]

    nodes = [node("Neg", "x", "first"), *pair("first"), node("Add", "firstd,firstd", "second"), *pair("second")]
    step = [tensor("step", np.float32(0.002))]
    (tool.folder / "bytes.onnx").write_bytes(model([*nodes, node("Neg", "secondd", "y")], inputs, "y", step))
    assert "the first to stray is second, from Add" in tool("infer bytes.onnx --input x.npy --against model.onnx")


def test_bench_shows_shapes_and_shares_and_saves_a_trace(tool):
    save_products(tool)
    layers = tool("bench model.onnx --trace trace.json").splitlines()[:-1]
    assert all("F32 4x8" in line for line in layers)
    assert sum(float(line.split("%")[0].split()[-1]) for line in layers) == pytest.approx(100, abs=0.5)
    events = json.loads((tool.folder / "trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in events] == [line[:58].strip() for line in layers]
    assert events[0]["ts"] == 0
    assert all(0 < a["dur"] <= b["ts"] - a["ts"] + 1 for a, b in zip(events, events[1:], strict=False))
    assert "overwrite the input" in tool.refusal("bench model.onnx --trace model.onnx")


def test_a_long_build_counts_its_kernels_on_a_terminal(tool):
    save_products(tool)
    terminal, screen = pty.openpty()
    cold = os.environ | {"ARM_LIKE_CACHE_DIR": str(tool.folder / "cache"), "POCL_KERNEL_CACHE": "0"}
    line = [TOOL, "infer", "model.onnx", "--input", "x.npy", "--output", "y.npy"]
    subprocess.run(line, cwd=tool.folder, env=cold, stderr=screen, check=True)
    os.write(screen, b"end")
    shown = os.read(terminal, 65536)
    if shown == b"end":
        pytest.skip("the driver built the kernels at once")
    assert b"compiling kernels: " in shown
