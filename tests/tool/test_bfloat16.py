"""BF16 through the tool and in ONNX models."""

import numpy as np
import pytest
from onnx_writer import node
from small_models import floats, infer, noise

BFLOAT16 = 16


def rounded(values):
    bits = values.view("u4")
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).astype("u4").view("f4")


@pytest.mark.parametrize(
    "problem",
    [
        "conv --channels 12 --size 9x9 --filters 20 --kernel 3 --bias",
        "pool --channels 8 --size 9x9 --kernel 3",
        "layer --op softmax --channels 40 --size 3x3",
    ],
)
def test_check_takes_it(tool, problem):
    assert tool(f"check {problem} --type bf16").split()[:3:2] == ["ok", "bf16"]


@pytest.mark.usefixtures("importer")
def test_a_model_keeps_the_range_that_f16_lacks(tool):
    x, w = rounded(1e20 * noise(1, 8, 5, 5)), rounded(1e-10 * noise(4, 8, 1, 1))
    y = infer(tool, [node("Conv", "x,w", "c"), node("Relu", "c", "y")], {"x": x}, {"w": w}, flags="--type bf16")
    expected = np.maximum(np.einsum("nchw,fc->nfhw", x.astype(float), w[:, :, 0, 0]), 0)
    assert np.array_equal(y, rounded(y))
    assert np.abs(y - expected).max() <= 2**-8 * expected.max()


@pytest.mark.usefixtures("importer")
def test_casts_round_even_beside_f16(tool):
    nodes = [node("Cast", "x", "b", to=BFLOAT16), node("Cast", "w", "v", to=BFLOAT16), node("MatMul", "b,v", "p")]
    nodes += [node("Cast", "p", "h", to=10), node("Add", "h,z", "y")]
    x, z = floats(257, 3).reshape(1, 2), np.array([[0.25]], "f2")
    assert infer(tool, nodes, {"x": x, "z": z}, {"w": floats(1, 2).reshape(2, 1)}).tolist() == [[262.25]]
