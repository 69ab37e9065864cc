"""Every value of a model has its own type, whether it is folded on the host or computed on the device."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx_writer import ELEMENTS, field, model, node, port
from small_models import floats, infer, noise, save

pytestmark = pytest.mark.usefixtures("importer")
INTEGERS = ["uint8", "int8", "int16", "uint32", "int32", "int64", "uint64"]


def on_both(tool, nodes, operands, outputs):
    """The results where the operands are constants, and where the device computes them from bytes that it is given."""
    yield infer(tool, nodes, {}, operands, outputs)
    shifts = [node("Cast", "zero", f"zero_{name}", to=ELEMENTS[x.dtype.name]) for name, x in operands.items()]
    shifts += [node("Add", f"zero_{name},given_{name}", name) for name in operands]
    given = {f"given_{name}": x for name, x in operands.items()}
    yield infer(tool, shifts + nodes, {"zero": np.zeros(1, "uint8")}, given, outputs)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_wrap_and_divide_toward_zero(tool, dtype):
    limits = np.iinfo(dtype)
    a = np.array([limits.max, limits.min, limits.max - 1, 7, -7 if limits.min else 9, 0, 3], dtype)
    b = np.array([2, 3, limits.max, 2, 2, 5, 0 if limits.min else 1], dtype)
    nodes = [node(op, "a,b", op) for op in ("Add", "Sub", "Mul", "Min", "Max", "Pow")]
    nodes += [
        node("Constant", "", "one", value_int=1),
        node("Max", "b,one", "divisor"),
        node("Div", "a,divisor", "Div"),
    ]
    quotients = [abs(x) // max(y, 1) * (-1 if x < 0 else 1) for x, y in zip(a.tolist(), b.tolist(), strict=True)]
    expected = [a + b, a - b, a * b, np.minimum(a, b), np.maximum(a, b), a**b, quotients]
    for results in on_both(tool, nodes, {"a": a, "b": b}, "Add,Sub,Mul,Min,Max,Pow,Div"):
        assert [result.tolist() for result in results] == [np.array(want, dtype).tolist() for want in expected]


def test_casts_between_integers_wrap_and_floats_round_once(tool):
    x = np.array([300, -1, 0, 5_000_000_001, -(2**63), 2049])
    types = ["uint8", "int8", "int32", "uint64", "bool", "float16", "float32"]
    nodes = [node("Cast", "x", name, to=ELEMENTS[name]) for name in types]
    for results in on_both(tool, nodes, {"x": x}, ",".join(types)):
        with np.errstate(over="ignore"):
            assert [result.tolist() for result in results] == [x.astype(name).tolist() for name in types]


def test_floats_fold_in_their_own_type(tool):
    nodes = [node("Mul", f"size_{name},scale_{name}", f"{name}_size") for name in "hfd"]
    nodes += [node("Cast", f"{name}_size", name, to=7) for name in "hfd"]
    constants = {}
    for name, dtype in zip("hfd", ["float16", "float32", "float64"], strict=True):
        constants |= {f"size_{name}": np.array([100, 1001, 90], dtype), f"scale_{name}": np.array([0.7, 3, 0.7], dtype)}
    results = infer(tool, nodes, {}, constants, "h,f,d")
    assert [result.tolist() for result in results] == [[70, 3004, 63], [70, 3003, 63], [70, 3003, 62]]


def test_a_clipped_size_is_still_an_integer(tool):
    nodes = [node("Shape", "x", "size"), node("Clip", "size,one", "clipped"), node("Div", "clipped,two", "half")]
    nodes += [node("Mul", "half,two", "end"), node("Slice", "x,zero,end", "y")]
    assert len(infer(tool, nodes, {"x": noise(9)}, {"one": 1, "two": [2], "zero": [0]})) == 8


def test_listed_elements_are_read_like_raw_ones(tool):
    def listed(name, element, *parts):
        return field(1, [2]) + field(2, ELEMENTS[element]) + field(8, name) + b"".join(parts)

    weights = [
        listed("a", "float32", field(4, floats(1.5, -2).tobytes())),
        listed("b", "float32", field(4, [3.0, 4.0])),
    ]
    weights += [listed("c", "float16", field(5, [0x3C00, 0xC000])), listed("d", "int8", field(5, [-128, 5]))]
    (tool.folder / "model.onnx").write_bytes(model([], [], "a,b,c,d", weights))
    tool("infer model.onnx " + " ".join(f"--output {name}={name}.npy" for name in "abcd"))
    assert [np.load(tool.folder / f"{name}.npy").tolist() for name in "abcd"] == [[1.5, -2], [3, 4], [1, -2], [-128, 5]]


@pytest.mark.parametrize(
    ("given", "declared", "refusal"),
    [
        (np.array([1, -7]), "float32", None),
        (np.array([0.1, 3]), "float32", None),
        (floats(0, 255), "uint8", None),
        (np.array([16777217.0, -1]), "int64", None),
        (np.array([True, False]), "float16", None),
        (np.array([1, 16777217]), "float32", "element 1 is 16777217, which F32 cannot hold"),
        (np.array([1e39, 0]), "float32", "element 0 is 1e+39, which F32"),
        (floats(1, 0.1), "float16", "which F16"),
        (floats(300, 0), "uint8", "element 0 is 300, which U8"),
        (floats(0, 0.5), "int64", "element 1 is 0.5, which S64"),
        (floats(np.nan, 0), "int32", "nan, which S32"),
        (np.array([2, 0]), "bool", "which BOOL"),
    ],
)
def test_an_input_has_the_type_that_the_model_declares(tool, given, declared, refusal):
    command = save(tool, [node("Identity", "x", "y")], {"x": given}, declared={"x": declared})
    if refusal:
        message = tool.refusal(command)
        assert refusal in message and "input x" in message
    else:
        tool(command)
        assert_array_equal(np.load(tool.folder / "y.out.npy"), given.astype(declared))


def test_an_input_may_be_an_output_and_nodes_may_be_in_any_order(tool):
    x = noise(4)
    y, same = infer(tool, [node("Tanh", "r", "y"), node("Relu", "x", "r")], {"x": x}, outputs="y,x")
    assert_allclose(y, np.tanh(x.clip(0)), 1e-6)
    assert_array_equal(same, x)


def test_empty_tensors(tool):
    inputs = {"past": noise(1, 0, 4), "x": noise(1, 2, 4), "none": noise(0, 2, 4)}
    nodes = [
        node("Concat", "past,x", "joined", axis=1),
        node("Slice", "x,zero,zero,one", "nothing"),
        node("Relu", "nothing", "still"),
        node("Pad", "still,pads,seven", "padded"),
        node("Conv", "none,w", "convolved"),
        node("Transpose", "past", "turned", perm=[0, 2, 1]),
        node("MatMul", "turned,rows", "product"),
    ]
    constants = {"zero": [0], "one": [1], "pads": [0, 1, 0, 0, 0, 0], "seven": np.float32(7)}
    constants |= {"w": noise(3, 2, 2), "rows": noise(0, 5)}
    results = infer(tool, nodes, inputs, constants, "joined,still,padded,convolved,product,past")
    expected = [inputs["x"], np.zeros((1, 0, 4)), np.full((1, 1, 4), 7), np.zeros((0, 3, 3)), np.zeros((1, 4, 5))]
    for result, want in zip(results, [*expected, inputs["past"]], strict=True):
        assert_array_equal(result, want.astype("f4"), strict=True)


@pytest.mark.parametrize("scale", [0.33333, 2.00001, 0.6, 1e-3, 5000.3, 1e-30])
def test_any_positive_scale_resizes(tool, scale):
    x = noise(1, 1, 10 if scale > 0.1 else 3000)
    nodes = [node("Resize", "x,,scales", "y", mode="linear")]
    y = infer(tool, nodes, {"x": x}, {"scales": floats(1, 1, scale)})
    places = (np.arange(int(np.float32(scale) * np.float32(x.size))) + 0.5) / scale - 0.5
    assert_allclose(y.ravel(), np.interp(places, np.arange(x.size), x.ravel()), atol=1e-5)


def test_opset_10_rounds_up_where_it_shrinks(tool):
    x = np.arange(30, dtype="f4").reshape(1, 1, 3, 10)
    y = infer(tool, [node("Resize", "x,scales", "y")], {"x": x}, {"scales": floats(1, 1, 1.5, 0.6)}, opset=10)
    assert_array_equal(y, x[:, :, [0, 0, 1, 2]][..., [0, 2, 4, 5, 7, 9]])


def test_an_lstm_takes_other_activations(tool):
    x, w, r = noise(5, 1, 4), noise(1, 12, 4), noise(1, 12, 3) / 4
    options = {"activations": ["HardSigmoid", "Relu", "Relu"], "activation_alpha": [0.25], "hidden_size": 3}
    y = infer(tool, [node("LSTM", "x,w,r", "y", **options)], {"x": x}, {"w": w, "r": r})
    hidden = cell = np.zeros(3)
    for step in range(5):
        sums = (w[0] @ x[step, 0] + r[0] @ hidden).reshape(4, 3)
        admitted, shown, kept = (0.25 * sums[:3] + 0.5).clip(0, 1)
        cell = kept * cell + admitted * sums[3].clip(0)
        hidden = shown * cell.clip(0)
        assert_allclose(y[step, 0, 0], hidden, atol=1e-5)


def test_a_cycle_is_named(tool):
    (tool.folder / "model.onnx").write_bytes(model([node("Add", "x,z", "y"), node("Relu", "y", "z")], [port("x", [1])]))
    assert "form a cycle" in tool.refusal("bench model.onnx")
