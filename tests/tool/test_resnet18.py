"""The ResNet-18 example against NumPy, on random weights."""

import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
from conftest import TOOL
from numpy.lib.stride_tricks import sliding_window_view

EXAMPLE = Path(TOOL).with_name("resnet18")


def write_png(path, pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b""))


def patches(x, kernel, stride):
    """[y, x, channel, row, column] of a [y, x, channel] image. The zeros around it lose to any ReLU's output."""
    padded = np.pad(x, [(kernel // 2,) * 2] * 2 + [(0, 0)])
    return sliding_window_view(padded, (kernel, kernel), axis=(0, 1))[::stride, ::stride]


def random_resnet18(x, folder):
    """Runs the network while it makes up and saves the weights."""
    random = np.random.default_rng(0)

    def parameter(name, shape, mean, spread):
        values = random.uniform(mean - spread, mean + spread, shape).astype("<f4")
        values.tofile(folder / f"{name}.f32")
        return values

    def convolve(x, conv, norm, filters, kernel, stride):
        shape = (filters, kernel, kernel, x.shape[2])
        weights = parameter(f"{conv}.weight", shape, 0, 2 / np.sqrt(np.prod(shape[1:])))
        y = np.tensordot(patches(x, kernel, stride), weights, ((3, 4, 2), (1, 2, 3)))
        y -= parameter(f"{norm}.running_mean", filters, 0, 0.2)
        y /= np.sqrt(parameter(f"{norm}.running_var", filters, 1, 0.5) + 1e-5)
        return y * parameter(f"{norm}.weight", filters, 1, 0.5) + parameter(f"{norm}.bias", filters, 0, 0.2)

    x = patches(convolve(x, "conv1", "bn1", 64, 7, 2).clip(0), 3, 2).max((3, 4))
    for stage in range(1, 5):
        for block in range(2):
            name, filters, stride = f"layer{stage}.{block}.", 32 << stage, 2 if stage > 1 and block == 0 else 1
            y = convolve(x, name + "conv1", name + "bn1", filters, 3, stride).clip(0)
            y = convolve(y, name + "conv2", name + "bn2", filters, 3, 1)
            if stride == 2:
                x = convolve(x, name + "downsample.0", name + "downsample.1", filters, 1, 2)
            x = (x + y).clip(0)
    logits = parameter("fc.weight", (1000, 512), 0, 0.03) @ x.mean((0, 1)) + parameter("fc.bias", 1000, 0, 0.2)
    return np.exp(logits) / np.exp(logits).sum()


def run_example(folder, picture):
    return subprocess.run([EXAMPLE, folder, folder / picture], capture_output=True, text=True, check=False)


def test_top_five_agree_with_numpy(tmp_path):
    pixels = np.random.default_rng(1).integers(0, 256, (448, 470, 3), np.uint8)
    write_png(tmp_path / "picture.png", pixels)
    (tmp_path / "labels.txt").write_text("".join(f"class-{i}\n" for i in range(1000)))
    small = pixels[:, 11:459].reshape(224, 2, 224, 2, 3).mean((1, 3)) / 255
    scores = random_resnet18((small - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225], tmp_path)

    result = run_example(tmp_path, "picture.png")
    assert result.returncode == 0, result.stderr
    rows, best = [line.split() for line in result.stdout.splitlines()], np.argsort(-scores)[:5]
    assert [row[1:] for row in rows] == [[str(i), f"class-{i}"] for i in best]
    assert np.allclose([float(row[0]) for row in rows], scores[best], rtol=1e-4, atol=1e-6)


def test_bad_files_are_named(tmp_path):
    assert "labels.txt" in run_example(tmp_path, "picture.png").stderr
    (tmp_path / "labels.txt").write_text("label\n" * 1000)
    assert "labels.txt as a JPEG or PNG" in run_example(tmp_path, "labels.txt").stderr
    write_png(tmp_path / "picture.png", np.zeros((4, 4, 3), np.uint8))
    assert "conv1.weight.f32" in run_example(tmp_path, "picture.png").stderr
    (tmp_path / "conv1.weight.f32").write_bytes(bytes(8))
    result = run_example(tmp_path, "picture.png")
    assert result.returncode == 1
    assert "conv1.weight.f32 has the wrong size" in result.stderr
