"""What exporters spell out becomes one launch, and gives NumPy's result."""

import math

import numpy as np
import pytest
from onnx_writer import node
from small_models import floats, ints, noise, run, save

pytestmark = pytest.mark.usefixtures("importer")


def normalised(x, axes):
    x = x.astype(float)
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


CENTRED = [node("Pow", "d,two", "squares"), node("ReduceMean", "squares,last", "variance")]
RAW = [node("Mul", "x,x", "squares"), node("ReduceMean", "squares,last", "power"), node("Mul", "mean,mean", "offset")]
RAW += [node("Sub", "power,offset", "variance")]


@pytest.mark.parametrize("variance", [CENTRED, RAW])
def test_layer_normalisation_far_from_zero(tool, variance):
    x, gain = 1000 + noise(3, 40), noise(40)
    nodes = [node("ReduceMean", "x,last", "mean"), node("Sub", "x,mean", "d"), *variance]
    nodes += [node("Add", "variance,epsilon", "v"), node("Sqrt", "v", "deviation"), node("Div", "d,deviation", "n")]
    nodes += [node("Mul", "n,gain", "y")]
    constants = {"last": ints(-1), "two": floats(2), "epsilon": floats(1e-5), "gain": gain}
    run(tool, nodes, {"x": x}, constants, normalised(x, 1) * gain, 1, tolerance=2e-4)


def test_softmax_of_a_sum(tool):
    x, bias = 100 * noise(4, 9), noise(9)
    nodes = [node("Add", "x,bias", "s"), node("ReduceMax", "s,last", "top"), node("Sub", "s,top", "d")]
    nodes += [node("Exp", "d", "e"), node("ReduceSum", "e,last", "sum"), node("Div", "e,sum", "y")]
    run(tool, nodes, {"x": x}, {"bias": bias, "last": ints(1)}, softmax(x + bias), 1)


def test_group_normalisation_of_a_convolution_takes_no_copy(tool):
    x, gain = noise(2, 8, 3, 5), noise(8, 1, 1)
    nodes = [
        node("Conv", "x,w", "c"),
        node("Reshape", "c,groups", "g"),
        node("InstanceNormalization", "g,one,zero", "n"),
    ]
    nodes += [
        node("Reshape", "n,image", "i"),
        node("Mul", "i,gain", "s"),
        node("Relu", "s", "r"),
        node("Conv", "r,w", "y"),
    ]
    constants = {"w": np.eye(8, dtype="f4").reshape(8, 8, 1, 1), "groups": ints(0, 2, -1), "image": ints(*x.shape)}
    constants |= {"one": floats(1, 1), "zero": floats(0, 0), "gain": gain}
    run(tool, nodes, {"x": x}, constants, (normalised(x.reshape(2, 2, -1), 2).reshape(x.shape) * gain).clip(0), 3)


def test_gelu_and_a_residual_join_a_product_through_a_transposition(tool):
    x, w = noise(1, 8, 3, 5), noise(8, 8)
    nodes = [node("Transpose", "x", "t", perm=[0, 2, 3, 1]), node("MatMul", "t,w", "p"), node("Div", "p,root", "d")]
    nodes += [node("Erf", "d", "e"), node("Add", "e,one", "s"), node("Mul", "p,s", "m"), node("Mul", "m,half", "g")]
    nodes += [node("Transpose", "g", "b", perm=[0, 3, 1, 2]), node("Add", "x,b", "sum"), node("Conv", "sum,same", "y")]
    constants = {"w": w, "root": floats(2**0.5), "one": floats(1), "half": floats(0.5)}
    constants["same"] = np.eye(8, dtype="f4").reshape(8, 8, 1, 1)
    p = np.einsum("nchw,cf->nfhw", x, w)
    command = save(tool, nodes, {"x": x}, constants)
    log = tool.call(f"{command} --verbose").stderr
    expected = x + p * (1 + np.vectorize(math.erf)(p / 2**0.5)) / 2
    assert np.abs(np.load(tool.folder / "y.out.npy") - expected).max() <= 2e-5 * np.abs(expected).max()
    assert "MatMul + Mul + Add" in log and "erf" not in log


def test_a_tiny_layer_scale_joins_an_f16_product(tool):
    x, w, scales = noise(3, 8), noise(8, 8), np.float32(1e-6) * floats(*range(1, 9))
    nodes = [node("MatMul", "x,w", "p"), node("Mul", "p,scales", "y")]
    run(tool, nodes, {"x": x}, {"w": w, "scales": scales}, x @ w * scales, 1, "--type f16", 2e-3)


@pytest.mark.parametrize(("flags", "tolerance"), [("", 2e-5), ("--type f16 --profile amd", 2e-3)])
def test_prelu_joins_a_convolution(tool, flags, tolerance):
    x, w, slopes = noise(2, 8, 3, 5), noise(12, 8, 1, 1), noise(12, 1, 1)
    c = np.einsum("nchw,fc->nfhw", x, w[:, :, 0, 0])
    nodes = [node("Conv", "x,w", "c"), node("PRelu", "c,slopes", "y")]
    run(tool, nodes, {"x": x}, {"w": w, "slopes": slopes}, np.where(c > 0, c, c * slopes), 1, flags, tolerance)


def test_halves_that_are_joined_again_take_no_copy(tool):
    """As in YOLOv8. The last map transposes as it goes."""
    x, w = noise(1, 8, 3, 5), noise(4, 4, 1, 1)
    nodes = [node("Conv", "x,same", "c"), node("Split", "c", "a,b", axis=1, num_outputs=2), node("Conv", "b,w", "d")]
    nodes += [
        node("Relu", "d", "r"),
        node("Add", "r,b", "s"),
        node("Concat", "a,b,s", "j", axis=1),
        node("Exp", "j", "y"),
    ]
    expected = np.exp(np.concatenate([x, np.einsum("nchw,fc->nfhw", x[:, 4:], w[:, :, 0, 0]).clip(0) + x[:, 4:]], 1))
    constants = {"same": np.eye(8, dtype="f4").reshape(8, 8, 1, 1), "w": w}
    assert "chosen: transpose" in run(tool, nodes, {"x": x}, constants, expected, 3, "--profile amd")


@pytest.mark.parametrize(("flags", "tolerance"), [("", 2e-5), ("--type f16", 4e-3)])
def test_attention_as_pytorch_exports_it(tool, flags, tolerance):
    """With heads split from the tokens, grouped keys, scales on both sides, a causal mask, and zeros for NaN."""
    q, k, v = noise(2, 5, 4 * 8), noise(2, 2, 5, 8), noise(2, 2, 5, 8)[::-1].copy()
    nodes = [node("Reshape", "q,split", "q4"), node("Transpose", "q4", "qh", perm=[0, 2, 1, 3])]
    for name in "kv":
        nodes += [node("Unsqueeze", f"{name},axis", f"{name}5"), node("Expand", f"{name}5,repeated", f"{name}r")]
        nodes += [node("Reshape", f"{name}r,heads", f"{name}h")]
    nodes += [node("Reshape", "kh,flat", "k3"), node("Transpose", "k3", "kt3", perm=[0, 2, 1])]
    nodes += [node("Reshape", "kt3,turned", "kt"), node("Mul", "qh,root", "qs"), node("Mul", "kt,root", "ks")]
    nodes += [node("MatMul", "qs,ks", "s"), node("Trilu", "hidden,one", "mask"), node("Add", "s,mask", "m")]
    nodes += [node("Softmax", "m", "p"), node("IsNaN", "p", "nan"), node("Where", "nan,zero,p", "w")]
    nodes += [node("MatMul", "w,vh", "o"), node("Transpose", "o", "ot", perm=[0, 2, 1, 3])]
    nodes += [node("Reshape", "ot,joined", "j"), node("MatMul", "j,same", "y")]
    constants = {"split": ints(2, 5, 4, 8), "axis": ints(2), "repeated": ints(2, 2, 2, 5, 8), "heads": ints(2, 4, 5, 8)}
    constants |= {"flat": ints(-1, 5, 8), "turned": ints(2, 4, 8, 5), "joined": ints(2, 5, 32), "one": np.int64(1)}
    constants |= {"root": floats(0.5), "zero": floats(0), "hidden": np.full((5, 5), -np.inf, "f4")}
    constants["same"] = np.eye(32, dtype="f4")

    scores = np.einsum("bqhd,bhkd->bhqk", q.reshape(2, 5, 4, 8), k.repeat(2, 1)) / 4 + np.triu(constants["hidden"], 1)
    expected = np.einsum("bhqk,bhkd->bqhd", softmax(scores), v.repeat(2, 1)).reshape(q.shape)
    log = run(tool, nodes, {"q": q, "k": k, "v": v}, constants, expected, 2, flags, tolerance)
    assert "causal" in log


SPELT_OUT_ROTATION = [node("Split", "x", "a,b", axis=-1, num_outputs=2), node("Neg", "b", "n")]
SPELT_OUT_ROTATION += [node("Concat", "n,a", "t", axis=-1), node("Mul", "x,cos2", "c"), node("Mul", "t,sin2", "s")]
SPELT_OUT_ROTATION += [node("Add", "c,s", "y")]


@pytest.mark.parametrize("nodes", [SPELT_OUT_ROTATION, [node("RotaryEmbedding", "x,cos,sin", "y")]])
@pytest.mark.parametrize("half", [1, 6])
def test_a_rotary_embedding(tool, nodes, half):
    x, angles = noise(1, 3, 5, 2 * half), noise(1, 5, half)
    constants = {"cos": np.cos(angles), "sin": np.sin(angles)}
    constants |= {f"{name}2": np.tile(values, 2) for name, values in constants.items()}
    turned = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * angles)
    run(tool, nodes, {"x": x}, constants, np.concatenate([turned.real, turned.imag], -1), 1, opset=23)


def test_a_mask_of_token_counts_stays_f32_and_an_input(tool):
    x, seen = noise(2, 1, 6, 8), np.arange(6) < ints(6, 3).reshape(2, 1, 1, 1)
    nodes = [node("Transpose", "x", "t", perm=[0, 1, 3, 2]), node("MatMul", "x,t", "s"), node("Div", "s,four", "d")]
    nodes += [node("Equal", "seen,zero", "hidden"), node("Where", "hidden,lowest,d", "m"), node("Softmax", "m", "p")]
    nodes += [node("MatMul", "p,x", "y")]
    constants = {"four": floats(4), "zero": ints(0), "lowest": floats(np.finfo("f4").min)}
    expected = softmax(np.where(seen, x @ x.swapaxes(2, 3) / 4, -np.inf)) @ x
    log = run(tool, nodes, {"x": x, "seen": seen.astype("i8")}, constants, expected, 2, "--type f16", 4e-3)
    assert "input seen" in log


def test_any_operator_on_constants_is_folded(tool):
    """A convolution's weights are normalised, and its result's shape comes of a product."""
    x, v = noise(1, 3, 2, 2), noise(4, 3, 1, 1)
    nodes = [node("ReduceL2", "v,rest", "norm"), node("Div", "v,norm", "w"), node("Conv", "x,w", "c")]
    nodes += [node("Shape", "c", "sizes"), node("ReduceProd", "sizes", "count"), node("Reshape", "c,count", "flat")]
    nodes += [node("Reshape", "flat,sizes", "y")]
    w = v[:, :, 0, 0] / np.linalg.norm(v[:, :, 0, 0], axis=1, keepdims=True)
    log = run(tool, nodes, {"x": x}, {"v": v, "rest": ints(1, 2, 3)}, np.einsum("nchw,fc->nfhw", x, w), 1)
    assert "repack" not in log
