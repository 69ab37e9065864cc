"""Quantised ONNX models stay in bytes between their layers, and give what NumPy makes of each operator."""

import re

import numpy as np
import pytest
from numpy_reference import convolve
from onnx_writer import field, node
from small_models import floats, infer, noise, save

pytestmark = pytest.mark.usefixtures("importer")


def some_bytes(kind, *shape):
    limits = np.iinfo(kind)
    return np.random.default_rng(sum(shape)).integers(limits.min, limits.max, shape, kind, endpoint=True)


def quantised(x, scale, zero):
    limits = np.iinfo(zero.dtype)
    return np.clip(np.rint(x.astype(np.float32) / scale) + zero, limits.min, limits.max).astype(zero.dtype)


def padded_conv(x, w, groups=1):
    pad = [w.shape[2] // 2] * 2
    return convolve(x, w, [1, 1], pad, pad, [1, 1], groups)


class Model:
    """Writes QuantizeLinear and DequantizeLinear around operators, and works out each tensor on the way."""

    def __init__(self, **inputs):
        self.inputs, self.values, self.constants, self.nodes = inputs, dict(inputs), {}, []

    def add(self, op, inputs, value, **attributes):
        name = f"t{len(self.values)}"
        self.values[name] = value
        self.nodes.append(node(op, inputs, name, **attributes))
        return name

    def constant(self, value):
        self.constants[f"c{len(self.constants)}"] = value
        return f"c{len(self.constants) - 1}"

    def rounded(self, x, zero, scale=None):
        """By default its scale saturates the largest few elements."""
        scale = scale or np.float32(np.abs(self.values[x]).max() / (280 if zero in (0, -128) else 140))
        parameters = f"{self.constant(scale)},{self.constant(zero)}"
        self.step, stored = scale, quantised(self.values[x], scale, zero)
        q = self.add("QuantizeLinear", f"{x},{parameters}", stored)
        return self.add("DequantizeLinear", f"{q},{parameters}", (stored.astype(float) - zero) * scale)

    def weights(self, *shape, axis=0):
        stored, scales = some_bytes(np.int8, *shape), np.linspace(1e-3, 3e-3, shape[axis], dtype=np.float32)
        real = stored * scales.reshape([-1] + [1] * (len(shape) - 1 - axis)).astype(float)
        return self.add("DequantizeLinear", f"{self.constant(stored)},{self.constant(scales)}", real, axis=axis)

    def conv(self, x, filters, kernel):
        w, bias = self.weights(filters, self.values[x].shape[1], kernel, kernel), noise(filters)
        result = padded_conv(self.values[x], self.values[w]) + bias.reshape(-1, 1, 1)
        return self.add("Conv", f"{x},{w},{self.constant(bias)}", result, pads=[kernel // 2] * 4)

    def check(self, tool, result, launches, flags="", tolerance=None):
        """By default the result is quantised, and a few of its elements may be a step off."""
        command = save(tool, [*self.nodes, node("Identity", result, "y")], self.inputs, self.constants, opset=21)
        done = tool.call(f"{command} --verbose {flags}")
        assert done.returncode == 0, done.stderr
        errors = np.abs(np.load(tool.folder / "y.out.npy") - self.values[result])
        assert errors.max() <= (tolerance or 1.01 * self.step)
        assert tolerance or np.mean(errors > self.step / 2) < 0.03
        assert int(re.search(r"(\d+) layers", done.stderr)[1]) == launches, done.stderr
        return done.stderr


@pytest.mark.parametrize(("positive", "centred"), [(np.int8(-128), np.int8(5)), (np.uint8(0), np.uint8(128))])
def test_residual_network(tool, positive, centred):
    m = Model(x=noise(2, 4, 12, 12))
    stem = m.rounded(m.conv(m.rounded("x", centred), 8, 3), positive)
    pooled = m.values[stem].reshape(2, 8, 6, 2, 6, 2).max((3, 5))
    skip = m.rounded(m.add("MaxPool", stem, pooled, kernel_shape=[2, 2], strides=[2, 2]), positive, m.step)
    inner = m.conv(skip, 8, 1)
    inner = m.rounded(m.add("Relu", inner, np.maximum(m.values[inner], 0)), centred)
    last = m.rounded(m.conv(inner, 8, 3), centred)
    block = m.rounded(m.add("Add", f"{last},{skip}", m.values[last] + m.values[skip]), positive)
    mean = m.rounded(m.add("GlobalAveragePool", block, m.values[block].mean((2, 3), keepdims=True)), positive)
    flat = m.rounded(m.add("Flatten", mean, m.values[mean].reshape(2, 8)), positive, m.step)
    w, bias = m.weights(50, 8), noise(50)
    scores = m.add("Gemm", f"{flat},{w},{m.constant(bias)}", m.values[flat] @ m.values[w].T + bias, transB=1)
    description = m.check(tool, m.rounded(scores, centred), 7)
    assert "in float" not in description
    assert "conv F32" not in description


def test_gates_joins_and_resizing(tool):
    m, zero = Model(x=noise(1, 4, 6, 6)), np.uint8(100)
    x = m.rounded("x", zero)
    sums = m.rounded(m.conv(x, 4, 1), zero)
    gate = m.rounded(m.add("Sigmoid", sums, 1 / (1 + np.exp(-m.values[sums]))), np.uint8(0))
    swish = m.rounded(m.add("Mul", f"{sums},{gate}", m.values[sums] * m.values[gate]), zero)
    both = m.rounded(m.add("Concat", f"{swish},{x}", np.hstack([m.values[swish], m.values[x]]), axis=1), np.uint8(90))
    larger = m.add("Resize", f"{both},,{m.constant(floats(1, 1, 2, 2))}", m.values[both].repeat(2, 2).repeat(2, 3))
    means = m.values[larger].reshape(1, 8, 4, 3, 4, 3).mean((3, 5))
    result = m.rounded(m.add("AveragePool", larger, means, kernel_shape=[3, 3], strides=[3, 3]), zero)
    assert "in float" not in m.check(tool, result, 6)


def test_a_bias_that_fills_32_bits_does_not_wrap(tool):
    """Quantisers give one to a channel whose weights have all but vanished."""
    m = Model(x=1 + np.abs(noise(1, 64, 2, 2)))
    x, scales = m.rounded("x", np.uint8(0)), floats(1e-7, 1e-7, 1e-2)
    stored = np.full((3, 64, 1, 1), 127, np.int8)
    real = stored * scales.reshape(3, 1, 1, 1)
    w = m.add("DequantizeLinear", f"{m.constant(stored)},{m.constant(scales)}", real, axis=0)
    bias = floats(2**31 - 1000, -(2**35), 0) * scales * m.step
    sums = m.add("Conv", f"{x},{w},{m.constant(bias)}", padded_conv(m.values[x], m.values[w]) + bias.reshape(3, 1, 1))
    assert "in float" not in m.check(tool, sums, 2, tolerance=2e-3)


def test_transposed_convolution_and_padding(tool):
    m, zero = Model(x=noise(1, 4, 3, 3)), np.int8(-20)
    x, w = m.rounded("x", zero), m.weights(4, 6, 2, 2, axis=1)
    spread = np.einsum("nchw,cfyx->nfhywx", m.values[x], m.values[w]).reshape(1, 6, 6, 6)
    up = m.rounded(m.add("ConvTranspose", f"{x},{w}", spread, strides=[2, 2]), zero)
    wider = np.pad(m.values[up], [(0, 0), (0, 0), (0, 1), (0, 2)])
    padded = m.add("Pad", f"{up},{m.constant(np.array([0, 0, 0, 0, 0, 0, 1, 2]))}", wider)
    assert "in float" not in m.check(tool, m.rounded(m.conv(padded, 4, 1), zero), 3)


def test_two_operands_that_change(tool):
    m = Model(a=noise(2, 5, 24), b=noise(2, 7, 24))
    a, b = m.rounded("a", np.int8(-9)), m.rounded("b", np.uint8(131))
    turned = m.add("Transpose", b, m.values[b].transpose(0, 2, 1), perm=[0, 2, 1])
    scores = m.rounded(m.add("MatMul", f"{a},{turned}", m.values[a] @ m.values[turned]), np.int8(0))
    assert "matmul QASYMM8" in m.check(tool, scores, 3)


def test_an_operator_without_a_form_for_bytes_says_so(tool):
    m = Model(x=noise(3, 20))
    x = m.rounded("x", np.int8(3))
    sums = m.add("CumSum", f"{x},{m.constant(np.int64(1))}", m.values[x].cumsum(1))
    assert "CumSum (in float)" in m.check(tool, m.rounded(sums, np.int8(0)), 3)


@pytest.mark.parametrize(("flags", "tolerance"), [("", 1e-4), ("--type f16", 3e-2)])
def test_weights_alone_stay_bytes(tool, flags, tolerance):
    m = Model(x=noise(2, 64))
    x = "x"
    for _ in range(6):
        w = m.weights(64, 64, axis=1)
        x = m.add("MatMul", f"{x},{w}", m.values[x] @ m.values[w])
    description = m.check(tool, x, 12, flags, tolerance)
    virtual, constants = map(int, re.search(r"(\d+) for virtual.* (\d+) of constants", description).groups())
    assert constants < 6 * 64 * 64 * 1.1
    assert virtual < 2 * 64 * 64 * 4


@pytest.mark.parametrize("changing", [[], ["xz", "w", "wz"]])
def test_integer_sums_are_exact_with_any_zero_points(tool, changing):
    arrays = {"x": some_bytes(np.uint8, 2, 6, 4, 5), "xz": np.array(255, np.uint8)}
    arrays |= {"w": some_bytes(np.int8, 4, 3, 3, 3), "wz": np.array([-128, 127, 0, 9], np.int8)}
    inputs = {name: arrays.pop(name) for name in ["x", *changing]}
    x, xz, w, wz = ((inputs | arrays)[name].astype(int) for name in ("x", "xz", "w", "wz"))
    result = infer(tool, [node("ConvInteger", "x,w,xz,wz", "y", group=2, pads=[1] * 4)], inputs, arrays)
    assert np.array_equal(result, padded_conv(x - xz, w - wz.reshape(-1, 1, 1, 1), 2))


@pytest.mark.parametrize("given", ["xz", "xz,wz"])
def test_an_integer_product_takes_a_zero_point_for_each_column(tool, given):
    arrays = {"x": some_bytes(np.uint8, 2, 3, 70), "xz": np.uint8(201)}
    arrays |= {"w": some_bytes(np.uint8, 70, 5), "wz": np.uint8([0, 255, 7, 128, 90])}
    x, xz, w, wz = (array.astype(int) for array in arrays.values())
    inputs = {name: arrays.pop(name) for name in ["x", *given.split(",")]}
    assert np.array_equal(infer(tool, [node("MatMulInteger", "x,w,xz,wz", "y")], inputs, arrays), (x - xz) @ (w - wz))


def test_dynamic_quantisation(tool):
    x, w = noise(2, 3, 3000) + 5, np.full((3000, 4), -128, np.int8)
    x[0, 0, 0] = -1
    nodes = [node("DynamicQuantizeLinear", "x", "q,scale,zero"), node("MatMulInteger", "q,w,zero", "y")]
    q, scale, zero, sums = infer(tool, nodes, {"x": x}, {"w": w}, "q,scale,zero,y")
    assert scale == pytest.approx((x.max() + 1) / 255)
    assert np.abs(q - quantised(x, scale, np.uint8(zero))).max() <= 1
    assert zero == np.rint(1 / scale)
    assert np.array_equal(sums, (q - zero) @ w.astype(int))
    assert not infer(tool, nodes, {"x": 0 * x}, {"w": w}, "q,scale,zero,y")[3].any()


def test_operators_that_carry_their_scales(tool):
    x, w, bias = some_bytes(np.uint8, 1, 4, 5, 5), some_bytes(np.int8, 4, 4, 3, 3), np.int32([900, -7000, 0, 5])
    s, ws, t, z = np.float32(0.02), floats(1e-3, 2e-3, 3e-3, 4e-3), np.float32(0.05), np.uint8(120)
    nodes = [node("QLinearConv", "x,s,z,w,ws,wz,t,z,bias", "c", pads=[1] * 4)]
    nodes += [node("QLinearAdd", "c,t,z,x,s,z,t,z", "y") + field(7, "com.microsoft")]
    constants = {"w": w, "bias": bias, "s": s, "ws": ws, "t": t, "z": z, "wz": np.int8(0)}
    centred = x.astype(float) - z
    c = quantised((padded_conv(centred, w) + bias.reshape(-1, 1, 1)) * s * ws.reshape(-1, 1, 1), t, z)
    done = tool.call(f"{save(tool, nodes, {'x': x}, constants)} --verbose")
    assert "1 layers" in done.stderr
    assert np.abs(np.load(tool.folder / "y.out.npy") - quantised((c - 120.0) * t + centred * s, t, z)).max() <= 1


def test_pooling_and_resizing_take_plain_bytes(tool):
    x = some_bytes(np.int8, 1, 2, 4, 8)
    nodes = [node("MaxPool", "x", "p", kernel_shape=[2, 1], strides=[2, 1]), node("Resize", "p,,s", "y", mode="linear")]
    expected = x.reshape(1, 2, 2, 2, 4, 2).max(3).mean(-1)
    assert np.abs(infer(tool, nodes, {"x": x}, {"s": floats(1, 1, 1, 0.5)}) - expected).max() <= 0.5


def test_ties_go_to_the_even_step_and_the_ends_saturate(tool):
    x = floats(-np.inf, -1e30, -7.5, -4.5, -1.5, 1.5, 4.5, 7.5, 1e30)
    result = infer(tool, [node("QuantizeLinear", "x,s,z", "y")], {"x": x}, {"s": np.float32(3), "z": np.int8(1)})
    assert result.tolist() == [-128, -128, -1, -1, 1, 1, 3, 3, 127]


@pytest.mark.parametrize("scale", [0, -1, np.inf, np.nan])
def test_a_bad_scale_is_refused_by_name(tool, scale):
    command = save(tool, [node("QuantizeLinear", "x,s", "y")], {"x": noise(4)}, {"s": np.float32(scale)})
    assert re.search("QuantizeLinear.*the scale is .* positive and finite", tool.refusal(command))
