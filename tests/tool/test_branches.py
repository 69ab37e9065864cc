"""Parallel branches become one launch, and the parts of a concatenation are written in place."""

import numpy as np
import pytest
from numpy_reference import convolve
from onnx_writer import node
from small_models import floats, infer, ints, noise, run

pytestmark = pytest.mark.usefixtures("importer")

TYPES = [("", 2e-5), ("--type f16", 3e-3)]


def same(x, w, stride=1, groups=1):
    pad = [side // 2 for side in w.shape[2:]]
    return convolve(x, w, [stride] * 2, pad, pad, [1, 1], groups)


def conv(inputs, output, side=1, **attributes):
    return node("Conv", inputs, output, pads=[side // 2] * 4, **attributes)


@pytest.mark.parametrize(("groups", "flags", "tolerance"), [(1, *TYPES[0]), (8, *TYPES[1]), (2, *TYPES[0])])
def test_the_three_branches_of_a_repvgg_block(tool, groups, flags, tolerance):
    x, gain, bias = noise(2, 8, 4, 5), noise(8, 1, 1), noise(8)
    small, large = noise(8, 8 // groups, 1, 1), noise(8, 8 // groups, 3, 3)
    nodes = [conv("x,small,bias", "a", group=groups), conv("x,large", "b", 3, group=groups), node("Add", "a,b", "s")]
    nodes += [node("Mul", "x,gain", "m"), node("Sub", "m,gain", "c"), node("Add", "c,s", "t"), node("Relu", "t", "y")]
    expected = same(x, small, 1, groups) + bias[:, None, None] + same(x, large, 1, groups) + x * gain - gain
    constants = {"small": small, "large": large, "gain": gain, "bias": bias}
    run(tool, nodes, {"x": x}, constants, expected.clip(0), 1, flags, tolerance)


@pytest.mark.parametrize(
    ("side", "pad", "pad_end", "dilation", "launches"),
    [(1, 2, 2, 1, 2), (2, 2, 0, 2, 1), (2, 0, 2, 2, 1), (2, 1, 0, 1, 2), (2, 1, 1, 2, 2)],
)
def test_a_branch_joins_only_if_its_taps_are_among_the_others(tool, side, pad, pad_end, dilation, launches):
    """The larger window has taps at -2, 0 and 2. With one tap, the stride differs too."""
    x, large, small = noise(1, 4, 9), noise(3, 4, 3), noise(3, 4, side)
    stride = 3 if side == 1 else 2
    nodes = [node("Conv", "x,large", "a", pads=[2, 2], dilations=[2], strides=[2])]
    nodes += [node("Conv", "x,small", "b", pads=[pad, pad_end], dilations=[dilation], strides=[stride])]
    expected = convolve(x, large, [2], [2], [2], [2], 1) + convolve(x, small, [stride], [pad], [pad_end], [dilation], 1)
    run(tool, [*nodes, node("Add", "a,b", "y")], {"x": x}, {"large": large, "small": small}, expected, launches)


def test_branches_whose_weights_would_overflow_f16_stay_apart(tool):
    x, w = noise(1, 4, 3, 3) / 100, np.full((4, 4, 1, 1), 40000, "f4")
    nodes = [conv("x,w", "a"), conv("x,w", "b"), node("Add", "a,b", "y")]
    y, expected = infer(tool, nodes, {"x": x}, {"w": w}, flags="--type f16"), 2 * same(x, w)
    assert np.abs(y - expected).max() <= 3e-3 * np.abs(expected).max()


@pytest.mark.parametrize(("flags", "tolerance"), TYPES)
def test_a_shortcut_joins_the_last_product(tool, flags, tolerance):
    x, first, last, shortcut = noise(2, 16, 3, 5), noise(32, 16, 1, 1), noise(6, 32, 1, 1), noise(6, 16, 1, 1)
    nodes = [node("Relu", "x", "r"), conv("r,first", "c"), node("Relu", "c", "m"), conv("m,last,bias", "a")]
    nodes += [conv("r,shortcut,bias", "b"), node("Add", "a,b", "s"), node("Relu", "s", "y")]
    constants = {"first": first, "last": last, "shortcut": shortcut, "bias": noise(6)}
    expected = same(same(x.clip(0), first).clip(0), last) + same(x.clip(0), shortcut) + 2 * noise(6)[:, None, None]
    run(tool, nodes, {"x": x}, constants, expected.clip(0), 3, flags, tolerance)


@pytest.mark.parametrize(("flags", "tolerance"), TYPES)
def test_queries_keys_and_values_are_one_product(tool, flags, tolerance):
    """One has a scale in its weights, and only one has a bias."""
    x, bias = noise(2, 5, 12), noise(16)
    weights = dict(zip(["wq", "wk", "wv"], noise(3, 12, 16) / 4, strict=True))
    nodes = [node("MatMul", f"x,w{name}", f"{name}0") for name in "qkv"]
    nodes += [node("Mul", "q0,half", "q"), node("Add", "v0,bias", "v"), node("Transpose", "k0", "k", perm=[0, 2, 1])]
    nodes += [node("MatMul", "q,k", "s"), node("Softmax", "s", "p"), node("MatMul", "p,v", "y")]
    q, k, v = (x.astype(float) @ w for w in weights.values())
    powers = np.exp(q @ k.swapaxes(1, 2) / 2)
    expected = powers / powers.sum(-1, keepdims=True) @ (v + bias)
    run(tool, nodes, {"x": x}, weights | {"bias": bias, "half": floats(0.5)}, expected, 2, flags, tolerance)


def test_a_reader_whose_result_is_written_in_place_stays_apart(tool):
    """As in an Inception block: of three readers, two run as one, and nothing is copied."""
    x, w = noise(1, 8, 3, 5), noise(5, 8, 8, 1, 1)
    nodes = [conv(f"x,w{i}", f"a{i}") for i in range(3)] + [conv("a1,w3", "b"), conv("a2,w4", "c")]
    expected = np.concatenate([same(x, w[0]), same(same(x, w[1]), w[3]), same(same(x, w[2]), w[4])], 1)
    constants = {f"w{i}": w[i] for i in range(5)}
    run(tool, [*nodes, node("Concat", "a0,b,c", "y", axis=1)], {"x": x}, constants, expected, 4)


def test_a_dense_block_copies_nothing(tool):
    x, nodes, constants = noise(2, 4, 3, 5), [node("Relu", "x", "p0"), node("Identity", "p0", "j0")], {}
    joined = x.clip(0)
    for i in range(1, 4):
        constants[f"w{i}"] = noise(4, 4 * i, 3, 3) / 6
        nodes += [conv(f"j{i - 1},w{i}", f"p{i}", 3)]
        nodes += [node("Concat", ",".join(f"p{k}" for k in range(i + 1)), f"j{i}", axis=1)]
        joined = np.concatenate([joined, same(joined, constants[f"w{i}"])], 1)
    run(tool, [*nodes, node("Identity", "j3", "y")], {"x": x}, constants, joined, 4)


@pytest.mark.parametrize(("flags", "tolerance"), TYPES)
def test_a_detector_s_heads_write_their_boxes_in_place(tool, flags, tolerance):
    """The constant part makes the whole F32, which F16 convolutions can write."""
    x, w, none = noise(2, 8, 4, 6), noise(12, 8, 1, 1), np.full((2, 1, 4), 1e6, "f4")
    nodes = []
    for stride in (1, 2):
        nodes += [conv("x,w", f"c{stride}", strides=[stride] * 2)]
        nodes += [node("Transpose", f"c{stride}", f"t{stride}", perm=[0, 2, 3, 1])]
        nodes += [node("Reshape", f"t{stride},boxes", f"b{stride}")]
    nodes += [node("Concat", "b1,b2,none", "j", axis=1), node("Min", "j,limit", "y")]
    parts = [same(x, w, stride).transpose(0, 2, 3, 1).reshape(2, -1, 4) for stride in (1, 2)]
    constants = {"w": w, "boxes": ints(2, -1, 4), "none": none, "limit": floats(9)}
    log = run(tool, nodes, {"x": x}, constants, np.concatenate([*parts, none], 1).clip(max=9), 4, flags, tolerance)
    assert log.count("copy F") == 1


def test_a_pixel_shuffle_writes_the_output(tool):
    x, w = noise(1, 4, 3, 5), noise(8, 4, 1, 1)
    nodes = [conv("x,w", "c"), node("DepthToSpace", "c", "y", blocksize=2, mode="CRD")]
    expected = same(x, w).reshape(2, 2, 2, 3, 5).transpose(0, 3, 1, 4, 2).reshape(1, 2, 6, 10)
    run(tool, nodes, {"x": x}, {"w": w}, expected, 2)


def test_a_residual_joins_a_gemm_on_flattened_rows(tool):
    x, w = noise(2, 3, 8), noise(8, 8)
    nodes = [node("Reshape", "x,flat", "f"), node("Gemm", "f,w", "p"), node("Reshape", "p,rows", "r")]
    constants = {"w": w, "flat": ints(6, 8), "rows": ints(2, 3, 8)}
    run(tool, [*nodes, node("Add", "x,r", "y")], {"x": x}, constants, x + x @ w, 1)


def test_a_residual_joins_a_convolution_whose_pixels_become_tokens(tool):
    x, w, tokens = noise(2, 4, 3, 5), noise(8, 4, 1, 1), noise(2, 15, 8)
    nodes = [conv("x,w", "c"), node("Reshape", "c,flat", "f"), node("Transpose", "f", "t", perm=[0, 2, 1])]
    nodes += [node("Relu", "t", "r"), node("Add", "tokens,r", "s"), node("Softmax", "s", "y")]
    powers = np.exp(tokens + same(x, w).reshape(2, 8, 15).swapaxes(1, 2).clip(0))
    expected = powers / powers.sum(-1, keepdims=True)
    log = run(tool, nodes, {"x": x, "tokens": tokens}, {"w": w, "flat": ints(2, 8, 15)}, expected, 2)
    assert "Conv + Relu + Add" in log


def test_what_two_layers_compute_alike_is_computed_once(tool):
    """Each has its own constants, and the third's differs."""
    x, nodes = noise(3, 3), []
    for i in range(3):
        nodes += [node("Transpose", "x", f"t{i}"), node("Mul", f"t{i},k{i}", f"m{i}"), node("Exp", f"m{i}", f"e{i}")]
    nodes += [node("MatMul", "e0,e1", "p"), node("MatMul", "p,e2", "y")]
    constants = {"k0": floats(0.5), "k1": floats(0.5), "k2": floats(0.25)}
    run(tool, nodes, {"x": x}, constants, np.exp(x.T / 2) @ np.exp(x.T / 2) @ np.exp(x.T / 4), 4)


def test_a_nan_in_one_reader_s_weights_stays_in_its_result(tool):
    x, good, bad = noise(3, 8), noise(8, 8), np.full((8, 8), np.nan, "f4")
    nodes = [node("MatMul", "x,good", "a"), node("MatMul", "x,bad", "b")]
    nodes += [node("CumSum", "a,axis", "y"), node("CumSum", "b,axis", "z")]
    y, z = infer(tool, nodes, {"x": x}, {"good": good, "bad": bad, "axis": ints(0)[0]}, "y,z")
    assert np.abs(y - (x @ good).cumsum(0)).max() < 1e-4 and np.isnan(z).all()
