"""examples/photograph.cpp, with a model that names the strongest colour."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import TOOL
from onnx_writer import model, node, port
from test_resnet18 import write_png

pytestmark = pytest.mark.usefixtures("importer")


def test_pictures_of_any_proportions_are_named(tmp_path):
    nodes = [node("GlobalAveragePool", "image", "y")]
    (tmp_path / "model.onnx").write_bytes(model(nodes, [port("image", [1, 3, "height", "width"])]))
    (tmp_path / "labels.txt").write_bytes(b"red\r\ngreen\r\nblue\r\n")
    write_png(tmp_path / "wide.png", np.full((30, 41, 3), (0, 0, 255), np.uint8))
    # Only the middle of this one is kept.
    tall = np.full((100, 10, 3), (255, 0, 0), np.uint8)
    tall[40:60] = 0, 255, 0
    write_png(tmp_path / "tall.png", tall)
    line = [Path(TOOL).with_name("photograph"), "model.onnx", "labels.txt", "wide.png", "tall.png", "absent.png"]
    result = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.stdout == "wide.png: blue (98%)\ntall.png: green (98%)\n"
    assert result.returncode == 1
    assert "cannot read absent.png" in result.stderr
