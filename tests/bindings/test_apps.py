"""Ranges of sizes, frames and state."""

from pathlib import Path

import arm_like
import numpy as np
import onnx
import pytest
from conftest import CONVOLUTION, assert_close, make_model, node, noise, on_cpu


def test_a_model_serves_its_ranges_and_shows_a_tensor_within():
    ranges = {"batch": (1, 1), "height": (4, 8, 2), "x[3]": (6, 9)}
    model = arm_like.Model(CONVOLUTION, ranges=ranges, extra_outputs=["sum"])
    for x in (noise(1, 3, 6, 7), noise(1, 3, 4, 9)):
        outputs = model.run({"x": x})
        assert "built" not in model.describe()
        assert_close(outputs["y"], on_cpu(CONVOLUTION, {"x": x})[0])
        assert outputs["sum"].min() < 0
        assert_close(np.maximum(outputs["sum"], 0), outputs["y"])
    with pytest.raises(arm_like.Error, match="the range of height is 4 to 8 in steps of 2"):
        model.run({"x": noise(1, 3, 5, 7)})
    with pytest.raises(arm_like.Error, match="least, most"):
        arm_like.Model(CONVOLUTION, ranges={"batch": (1,)})


def test_the_sizes_of_a_range_share_one_mapping_of_external_weights(tmp_path):
    path = tmp_path / "model.onnx"
    source = onnx.load_from_string(CONVOLUTION)
    onnx.save(source, path, save_as_external_data=True, location="weights.data", size_threshold=0)
    model = arm_like.Model(path, ranges={"batch": (1, 1), "height": (4, 8, 2), "x[3]": (6, 9)})
    for x in (noise(1, 3, 6, 7), noise(1, 3, 4, 9)):
        assert_close(model.run({"x": x})["y"], on_cpu(CONVOLUTION, {"x": x})[0])
    assert Path("/proc/self/maps").read_text().count(str(tmp_path / "weights.data")) == 1


def test_state_stays_on_the_device():
    source = make_model([node("Add", ["x", "before"], ["total"])], {"x": ["n"], "before": ["n"]}, {"total": ["n"]})
    model = arm_like.Model(source, state={"before": "total"})
    assert [model.run({"x": np.float32([i, 1])})["total"].tolist() for i in (1, 2, 4)] == [[1, 1], [3, 2], [7, 3]]
    model.reset_state()
    assert model.run({"x": np.float32([5])})["total"].tolist() == [5]


def test_frames_with_any_strides():
    pixels = np.random.default_rng(0).integers(0, 256, (6, 9, 4), np.uint8)
    reader = arm_like.FrameReader(mean=(0.5, 0.5, 0.5), std=(0.5, 0.25, 1))
    expected = ((pixels[1:5, 2:8, 2::-1] / 255 - 0.5) / (0.5, 0.25, 1)).astype(np.float32).transpose(2, 0, 1)[None]
    assert_close(reader.read(pixels[1:5, 2:8], (4, 6), format="BGRA").numpy(), expected)
    assert_close(reader.read(pixels[1:5, 2:8, 2::-1], (4, 6)).numpy(), expected)
    assert_close(reader.read(arm_like.Tensor(pixels), (4, 6), format="bgra", crop=(2, 1, 6, 4)).numpy(), expected)

    grey = np.full((6, 4), 128, np.uint8)
    found = arm_like.FrameReader(channels_last=True, letterbox=0).read(grey, (2, 4), format="nv12", full_range=True)
    assert_close(found.numpy()[0, 0, :, 1], np.float32([0, 128, 128, 0]) / 255)
    with pytest.raises(arm_like.Error, match="must be uint8 .height, width, 3"):
        reader.read(pixels, (4, 6))


def test_a_graph_quantises():
    def there_and_back(graph, x):
        scale, zero = np.float32(0.5), np.uint8(2)
        return graph.dequantize(graph.quantize(x, scale, zero), scale, zero)

    assert arm_like.Function(there_and_back)(np.float32([-3, 0.3, 1.1])).tolist() == [-1, 0.5, 1]
