import gc
import os
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import arm_like
import numpy as np
import pytest
from conftest import CONVOLUTION, IMAGE, WEIGHTS, assert_close, make_model, node, noise, on_cpu


@pytest.fixture(scope="module")
def model():
    return arm_like.Model(CONVOLUTION)


def convolved(x):
    return on_cpu(CONVOLUTION, {"x": np.ascontiguousarray(x, np.float32)})[0]


def one_node(operator, *arrays, outputs=1, **attributes):
    """What ONNX Runtime's CPU provider makes of the arrays. None is an input that is left out."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(arrays)]
    feed = {name: x for name, x in zip(names, arrays, strict=True) if name}
    results = dict.fromkeys(f"y{i}" for i in range(outputs))
    inputs = {name: (x.dtype, x.shape) for name, x in feed.items()}
    found = on_cpu(make_model([node(operator, names, list(results), **attributes)], inputs, results), feed)
    return found if outputs > 1 else found[0]


def test_a_model_follows_its_inputs_shapes(tmp_path):
    (tmp_path / "модель.onnx").write_bytes(CONVOLUTION)
    model = arm_like.Model(tmp_path / "модель.onnx")
    assert [(port.name, port.dtype, port.shape) for port in model.inputs] == [
        ("x", "float32", ["batch", 3, "height", None])
    ]
    for x in (IMAGE, noise(2, 3, 5, 4), -IMAGE, noise(0, 3, 6, 8)):
        outputs = model.run({"x": x})
        assert list(outputs) == ["y"]
        assert_close(outputs["y"], convolved(x) if x.size else np.zeros((0, 4, 6, 8), np.float32))

    os.utime(tmp_path / "модель.onnx", (0, 0))
    with pytest.raises(arm_like.Error, match="модель.onnx has changed"):
        model.run({"x": noise(1, 3, 2, 2)})


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_arrays_of_every_kind(model):
    records = np.zeros(IMAGE.shape, [("tag", "u1"), ("value", "f4")])
    records["value"] = IMAGE
    views = [noise(1, 6, 8, 3).transpose(0, 3, 1, 2), noise(1, 3, 12, 8)[:, ::-1, ::2], records["value"]]
    views += [np.broadcast_to(noise(8), IMAGE.shape), IMAGE.astype(">f4"), IMAGE.astype("f8"), IMAGE.astype("f2")]
    for x in [*views, IMAGE.tolist()]:
        assert_close(model.run({"x": x})["y"], convolved(x))
    assert_close(model.run({"x": OnlyDlpack(views[1])})["y"], convolved(views[1]))


def test_tensors_stay_on_the_device_and_never_change(model):
    x = arm_like.Tensor(IMAGE)
    inputs = [x, -IMAGE, 2 * IMAGE, x, 3 * IMAGE]
    results = [model.run({"x": one}, on_device=True)["y"] for one in inputs]
    for one, y in zip(inputs, results, strict=True):
        assert (type(y), y.shape, y.dtype, y.device) == (arm_like.Tensor, (1, 4, 6, 8), "float32", x.device)
        assert_close(y.numpy(), convolved(one))
    assert_close(x, IMAGE, 0)


def test_a_state_is_fed_back():
    model = arm_like.Model(make_model([node("Add", ["x", "s"], ["t"])], {"x": [2], "s": [2]}, {"t": [2], "x": [2]}))
    state = np.zeros(2)
    for step in range(6):
        outputs = model.run({"x": [step, 1], "s": state}, on_device=True)
        state = outputs["t"]
    assert (state.numpy().tolist(), outputs["x"].numpy().tolist()) == ([15, 6], [5, 1])


def test_only_inputs_that_decide_shapes_become_constants():
    nodes = [node("Add", ["x", "x"], ["sum"]), node("Reshape", ["sum", "shape"], ["y"])]
    inputs = {"x": (np.int64, [6]), "shape": (np.int64, [2])}
    model = arm_like.Model(make_model(nodes, inputs, {"y": (np.int64, None)}))
    for first, shape in enumerate(([2, 3], [3, 2], arm_like.Tensor([2, 3]))):
        x = np.arange(6) + first
        assert_close(model.run({"x": x, "shape": shape})["y"], 2 * x.reshape(np.asarray(shape)), 0)
    assert model.describe().count("input ") == 1


def test_another_type_keeps_the_inputs_and_outputs():
    y = arm_like.Model(CONVOLUTION, type="F16").run({"x": IMAGE})["y"]
    assert_close(y, convolved(IMAGE), 2e-3)
    assert np.abs(y - convolved(IMAGE)).max() > 1e-5


def test_tuning_files(tmp_path):
    pooling = make_model([node("MaxPool", ["x"], ["y"], kernel_shape=[2, 2])], {"x": [1, 3, 6, 8]}, {"y": None})
    path = tmp_path / "tuning.json"
    with pytest.raises(arm_like.Error, match="tuning.json"):
        arm_like.Model(pooling, tuning_file=path)
    for tune in (True, False):
        y = arm_like.Model(pooling, tuning_file=path, tune=tune).run({"x": IMAGE})["y"]
        assert_close(y, on_cpu(pooling, {"x": IMAGE})[0])
        assert "pool" in path.read_text()


@pytest.mark.parametrize(
    ("inputs", "kind", "cause"),
    [
        ({}, arm_like.Error, "input x is missing"),
        ({"x": IMAGE, "z": IMAGE}, arm_like.Error, "there is no input z"),
        ({"x": noise(1, 2, 6, 8)}, arm_like.Error, r"input x is \[1, 2, 6, 8\], but the model takes"),
        ({"x": np.full(IMAGE.shape, 2**24 + 1)}, arm_like.Error, "input x: element 0 is 16777217"),
        ({"x": arm_like.Tensor(IMAGE.astype("f2"))}, arm_like.Error, "input x: it is F16 on the device"),
        ({"x": IMAGE * 1j}, TypeError, "input x must be an array of real numbers.*complex64"),
        ({"x": None}, TypeError, "input x .* NoneType"),
    ],
)
def test_bad_inputs(model, inputs, kind, cause):
    with pytest.raises(kind, match=cause):
        model.run(inputs)
    assert_close(model.run({"x": IMAGE})["y"], convolved(IMAGE))


def test_bad_models():
    unknown = make_model([node("Guess", ["x"], ["y"])], {"x": [1]}, {"y": [1]}).replace(b"Guess", b"Gu\xffss")
    for source, options, cause in [
        ("absent.onnx", {}, "absent.onnx: No such file"),
        (b"text", {}, "is not an ONNX model"),
        (unknown, {}, r"not supported: operator Gu\\xffss"),
        (CONVOLUTION, {"type": "f8"}, 'the type is "f8"'),
        (CONVOLUTION, {"device": "abacus"}, 'no device matches "abacus"'),
        (CONVOLUTION, {"device": 512}, "there is no device 512"),
    ]:
        with pytest.raises(arm_like.Error, match=cause):
            arm_like.Model(source, **options)


def test_convolutions():
    x, w, bias = noise(2, 4, 7, 9), noise(6, 2, 3, 2), noise(6)
    wanted = one_node("Conv", x, w, bias, strides=[2, 1], pads=[1, 0, 1, 0], dilations=[1, 2], group=2)
    for scale in (1, 2):
        assert_close(arm_like.conv(x, w * scale, bias * scale, (2, 1), [1, 0], (1, 2), groups=2), wanted * scale)
    on_device = arm_like.conv(arm_like.Tensor(x[:, :2, 0]), w[:, :, 0], padding="same")
    assert_close(on_device.numpy(), one_node("Conv", x[:, :2, 0], w[:, :, 0], auto_pad="SAME_UPPER"))
    wanted = one_node("ConvTranspose", x, w[:4], strides=[2, 2], pads=[1, 0, 1, 0], output_padding=[1, 0], group=2)
    assert_close(arm_like.conv_transpose(x, w[:4], stride=2, padding=(1, 0), output_padding=(1, 0), groups=2), wanted)
    with pytest.raises(arm_like.Error, match=r"stride is \[1, 1, 1\], but must be 2 numbers"):
        arm_like.conv(x, w, stride=(1, 1, 1))


def test_pooling():
    x = noise(1, 2, 5, 6, 7)
    wanted = one_node("MaxPool", x, kernel_shape=[2, 3, 2], strides=[2, 3, 2], ceil_mode=1)
    assert_close(arm_like.pool(x, (2, 3, 2), ceil_mode=True), wanted)
    wanted = one_node("AveragePool", IMAGE, kernel_shape=[3, 3], pads=[1] * 4)
    assert_close(arm_like.pool(IMAGE, 3, stride=1, padding=1, count_include_pad=False, mode="avg"), wanted)
    assert_close(arm_like.pool(IMAGE, output_size=1, mode="avg"), IMAGE.mean((2, 3), keepdims=True))


def test_lstm():
    x, h, c, lengths = noise(5, 2, 3), noise(2, 2, 4), noise(2, 2, 5)[..., :4], np.array([3, 5], np.int32)
    both = {"weight_ih": noise(2, 16, 3), "weight_hh": noise(2, 16, 4), "bias_ih": noise(2, 16)}
    weights = {f"{name}_l0{end}": w[i] for name, w in both.items() for i, end in enumerate(("", "_reverse"))}
    output, state = arm_like.lstm(x.swapaxes(0, 1), weights, (h, c), batch_first=True, lengths=lengths)

    w, r, bias = (array[:, np.r_[0:4, 12:16, 4:12]] for array in both.values())
    inputs = x, w, r, np.concatenate([bias, 0 * bias], 1), lengths, h, c
    y, *final = one_node("LSTM", *inputs, outputs=3, hidden_size=4, direction="bidirectional")
    for got, wanted in zip((output, *state), (y.transpose(2, 0, 1, 3).reshape(2, 5, 8), *final), strict=True):
        assert_close(got, wanted)
    with pytest.raises(arm_like.Error, match="weight_hr_l0 is not supported"):
        arm_like.lstm(x, weights | {"weight_hr_l0": h})


def test_a_function_is_fused_and_built_once_for_a_shape():
    shapes = []

    @arm_like.Function
    def block(graph, x):
        shapes.append(x.shape)
        return graph.activation(graph.conv(x, WEIGHTS, padding=1) * 2, "relu")

    for x in (IMAGE, -IMAGE):
        assert_close(block(x), 2 * convolved(x))
    assert shapes == [IMAGE.shape]
    assert "\n1 layers" in block.describe()


def test_the_other_calls_of_a_graph():
    w, ones = noise(5, 8), np.ones(3)

    @arm_like.Function
    def mixture(graph, x):
        moved = graph.cat([graph.narrow(x, 1, 2, 2, -1), graph.broadcast_to(0.5, (1, 1, 6, 8))], 1)
        moved = graph.permute(graph.reshape(graph.pad(moved, [0, 0, 0, 1], [0] * 4, "reflect"), (18, 9)), (1, 0))
        normal = graph.batch_norm(x, ones, 4 * ones, 3 * ones, 5 * ones, eps=0)
        scores = graph.softmax(graph.linear(ones[:, None, None] / (1 + graph.maximum(x, 0)), w), -1, log=True)
        return moved, graph.cast(graph.interpolate(normal, (12, 8)), np.float16), scores

    moved, normal, scores = mixture(IMAGE)
    joined = np.concatenate([IMAGE[:, :0:-1], np.full((1, 1, 6, 8), 0.5, np.float32)], 1)
    assert_close(moved, np.pad(joined, [(0, 0)] * 3 + [(1, 0)], "reflect").reshape(18, 9).T)
    assert_close(normal, (1.5 * (IMAGE - 1) + 5).repeat(2, 2).astype(np.float16), 1e-3)
    assert_close(scores, one_node("LogSoftmax", 1 / (1 + IMAGE.clip(0)) @ w.T))


def test_the_calls_of_transformers_and_detectors():
    x, gain, rows = noise(1, 2, 5, 8), noise(8), np.array([3, 0, 3])

    @arm_like.Function
    def mixture(graph, x):
        normal = graph.layer_norm(x, [8], gain, gain), graph.group_norm(x, 1, gain[:2])
        products = graph.scaled_dot_product_attention(x, x, x, is_causal=True), graph.matmul(x, x_transposed)
        picked = graph.index_select(x, 2, rows), graph.where((x > 0) & (x <= 1), graph.exp(-x), x % 2)
        return *normal, *products, *picked, graph.mean(x, (1, -1)), graph.argmax(x, -2), graph.topk(x, 2)[0]

    def standard(axes):
        return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)

    x_transposed = x.swapaxes(2, 3)
    weights = np.tril(np.exp(x @ x_transposed / 8**0.5))
    wanted = [standard(-1) * gain + gain, standard((1, 2, 3)) * gain[:2, None, None]]
    wanted += [weights / weights.sum(-1, keepdims=True) @ x, x @ x_transposed]
    wanted += [x[:, :, rows], np.where((x > 0) & (x <= 1), np.exp(-x), x % 2)]
    wanted += [x.mean((1, -1)), x.argmax(-2).astype(np.int32), np.sort(x)[..., :-3:-1]]
    for got, one in zip(mixture(x), wanted, strict=True):
        assert_close(got, one)


def test_bad_functions():
    kept = []
    with pytest.raises(TypeError, match="must return a Value"):
        arm_like.Function(lambda graph, x: kept.append(x))(IMAGE)
    with pytest.raises(arm_like.Error, match="belongs to another graph"):
        arm_like.Function(lambda graph, x: x + kept[0])(IMAGE)
    with pytest.raises(TypeError, match="use Graph.where"):
        arm_like.Function(lambda graph, x: x if x > 0 else 2 * x)(IMAGE)
    with pytest.raises(ZeroDivisionError):
        arm_like.Function(lambda graph, x: 1 / 0)(IMAGE)


def test_a_function_in_a_cycle_is_collected():
    def build(graph, x):
        return x

    build.function = arm_like.Function(build)
    alive = weakref.ref(build)
    del build
    gc.collect()
    assert alive() is None


def test_threads_share_a_model(model):
    inputs = [IMAGE * k for k in range(1, 41)]
    with ThreadPoolExecutor(4) as pool:
        for k, outputs in enumerate(pool.map(lambda x: model.run({"x": x}), inputs), 1):
            assert_close(outputs["y"] / k, convolved(IMAGE))


def test_other_threads_run_while_a_call_waits(model):
    """With so long a switch interval, this thread wakes only when the other lets go of the lock."""
    interval, finished = sys.getswitchinterval(), []
    x = noise(1, 3, 300, 300)
    worker = threading.Thread(target=lambda: finished.extend([model.run({"x": x}) for _ in range(20)]))
    sys.setswitchinterval(1000)
    try:
        worker.start()
        time.sleep(0)
        assert not finished
    finally:
        sys.setswitchinterval(interval)
        worker.join()
    assert len(finished) == 20


def test_the_command_and_a_clean_exit(tmp_path):
    version = subprocess.check_output([Path(sys.executable).with_name("arm_like"), "--version"], text=True)
    assert version == f"arm_like {arm_like.__version__}\n"
    script = "import arm_like; y = arm_like.pool(arm_like.Tensor([[[1.0, 2.0, 3.0]]]), 3)"
    assert subprocess.check_output([sys.executable, "-c", script], stderr=subprocess.STDOUT, cwd=tmp_path) == b""


def test_the_type_stubs(tmp_path):
    lines = ["import arm_like", "model = arm_like.Model('m.onnx', type='f16')"]
    lines += ["shape: tuple[int, ...] = arm_like.Tensor(model.run({'x': [1]})['y']).shape", "model.run(3)"]
    (tmp_path / "user.py").write_text("\n".join(lines))
    checked = subprocess.run([sys.executable, "-m", "mypy", "user.py"], cwd=tmp_path, capture_output=True, text=True)
    assert checked.stdout.startswith("user.py:4: error") and "Found 1 error" in checked.stdout, checked.stdout
