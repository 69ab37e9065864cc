"""F16 loses nothing but its last digits, as long as the operands and results of the products fit it."""

import numpy as np
import pytest
from conftest import TOOL
from onnx_writer import node
from random_graphs import check_graph
from small_models import floats, infer, noise, save

pytestmark = pytest.mark.usefixtures("importer")
IDENTITY = np.eye(4, dtype="f4").reshape(4, 4, 1, 1)


def assert_close(actual, expected):
    assert np.abs(actual - expected).max() <= 2e-3 * np.abs(expected).max()


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_a_spelt_out_variance_stays_in_f32(tool, dtype):
    x = (400 + 4 * noise(1, 4, 8, 8)).astype("f2").astype(dtype)
    nodes = [node("Conv", "x,w", "c"), node("Mul", "c,c", "squares"), node("GlobalAveragePool", "squares", "power")]
    nodes += [
        node("GlobalAveragePool", "c", "mean"),
        node("Pow", "mean,two", "offset"),
        node("Sub", "power,offset", "y"),
    ]
    y = infer(tool, nodes, {"x": x}, {"w": IDENTITY.astype(dtype), "two": np.array(2, dtype)}, flags="--type f16")
    assert_close(y, x.astype(float).var((2, 3), keepdims=True))


def test_a_cast_to_f32_is_kept_even_for_a_product(tool):
    x = np.array([[300, 1, -20, 50]], "f2")
    nodes = [node("Cast", "x", "wide", to=1), node("Transpose", "wide", "column"), node("MatMul", "wide,column", "y")]
    assert infer(tool, nodes, {"x": x}, flags="--type f16").tolist() == [[92901]]


@pytest.mark.parametrize(("value", "weight", "scale"), [(0.01, 4, 20000), (5000, 0.002, 1e-5), (1, 1, 1e6)])
@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
def test_a_scale_is_folded_only_into_weights_that_stay_in_range(tool, op, value, weight, scale):
    x, scales = np.full((1, 4, 1, 1), value, "f4"), floats(1, scale, 1, 1).reshape(4, 1, 1)
    nodes = [node(op, "x,w", "c"), node("Mul", "c,scales", "y")]
    y = infer(tool, nodes, {"x": x}, {"w": IDENTITY * np.float32(weight), "scales": scales}, flags="--type f16")
    assert_close(y / scales, x * weight)


def test_a_division_by_zero_is_not_folded(tool):
    nodes = [node("Conv", "x,w", "c"), node("Div", "c,zero", "d"), node("Sigmoid", "d", "y")]
    constants = {"w": floats(2, -1).reshape(1, 2, 1, 1), "zero": floats(0)}
    assert infer(tool, nodes, {"x": np.ones((1, 2, 1, 1), "f4")}, constants).item() == 1


@pytest.mark.parametrize("weight", [1e6, 1e-8])
def test_weights_beyond_f16_are_multiplied_in_f32(tool, weight):
    x = noise(1, 4, 3, 3) / np.float32(weight)
    assert_close(
        infer(tool, [node("Conv", "x,w", "y")], {"x": x}, {"w": IDENTITY * np.float32(weight)}, flags="--type f16"),
        x * weight,
    )


def test_inputs_and_outputs_are_f16_only_where_that_is_safe(tool):
    x = 1e6 * noise(1, 4, 3, 3)
    nodes = [node("Div", "x,million", "small"), node("Conv", "small,w", "c"), node("Relu", "c", "features")]
    nodes += [node("Mul", "features,million", "large"), node("Sigmoid", "bias", "gate"), node("Mul", "c,gate", "gated")]
    constants = {"w": IDENTITY, "million": floats(1e6), "bias": floats(0)}
    features, large, gated = infer(tool, nodes, {"x": x}, constants, "features,large,gated", "--type f16")
    assert (features.dtype, large.dtype) == ("f2", "f4")
    assert_close(large, x.clip(0))
    assert_close(gated, x / 2e6)
    command = save(tool, [node("Conv", "x,w", "y")], {"x": x}, {"w": IDENTITY})
    assert "which F16 cannot hold" in tool.refusal(command + " --type f16")


def test_a_residual_sum_may_exceed_f16_before_it_is_pooled(tool):
    x = np.zeros((1, 4, 2, 2), "f4")
    x[:, :, 0, 0] = 60000
    nodes = [node("Conv", "x,w", "a"), node("Conv", "a,w", "b"), node("Add", "a,b", "sum"), node("Relu", "sum", "r")]
    nodes += [node("GlobalAveragePool", "r", "mean"), node("Conv", "mean,w", "y")]
    result = tool.call(save(tool, nodes, {"x": x}, {"w": IDENTITY}) + " --type f16 --verbose")
    assert "4 layers" in result.stderr
    assert (np.load(tool.folder / "y.out.npy") == 30000).all()


def test_a_small_gate_is_not_flushed_to_zero(tool):
    x = floats(-20, -5, 0, 3).reshape(1, 4, 1, 1)
    nodes = [node("Conv", "x,w", "c"), node("Sigmoid", "c", "gate"), node("Div", "one,gate", "y")]
    y = infer(tool, nodes, {"x": x}, {"w": IDENTITY, "one": floats(1)}, flags="--type f16")
    assert_close(y / (1 + np.exp(-x)), np.ones_like(x))


@pytest.mark.parametrize("seed", range(3, 6))
def test_a_random_graph_agrees_with_numpy(seed):
    assert check_graph(TOOL, seed, ["--type=f16"]) is None
