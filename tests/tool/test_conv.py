"""The tool's conv problem, against NumPy."""

import numpy as np
import pytest
from numpy_reference import convolve

RUN = "run conv --src x.npy --weights w.npy --dst y.npy"
SMALL = "conv --channels 4 --size 6x7 --filters 4 --kernel 3"


@pytest.mark.parametrize(
    ("rank", "layout", "dtype", "method"),
    [
        (1, "channels-first", "f4", "auto"),
        (1, "channels-last", "f2", "im2col"),
        (2, "channels-first", "f2", "indirect"),
        (2, "channels-last", "f4", "direct"),
        (3, "channels-first", "f4", "im2col"),
        (3, "channels-last", "f2", "auto"),
    ],
)
def test_run_is_exact_on_integers(tool, rank, layout, dtype, method):
    rng = np.random.default_rng(rank)
    window = {"stride": [1, 2, 1], "pad": [1, 0, 2], "pad-end": [0, 2, 1], "dilation": [2, 1, 2]}
    window = {flag: sizes[-rank:] for flag, sizes in window.items()}
    x = rng.integers(-2, 3, (2, 6, *[5, 6, 9][-rank:])).astype(dtype)
    w = rng.integers(-2, 3, (4, 3, *[2, 3, 3][-rank:])).astype(dtype)
    bias = rng.integers(-2, 3, 4).astype(dtype)
    expected = np.clip(convolve(x, w, *window.values(), groups=2) + bias.reshape(-1, *[1] * rank), 0, 6)

    def laid_out(array):
        return np.ascontiguousarray(np.moveaxis(array, 1, -1)) if layout == "channels-last" else array

    for name, array in (("x", laid_out(x)), ("w", laid_out(w)), ("b", bias)):
        np.save(tool.folder / name, array)
    flags = " ".join(f"--{flag} {'x'.join(map(str, sizes))}" for flag, sizes in window.items())
    tool(f"{RUN} --bias b.npy --layout {layout} {flags} --groups 2 --activation relu6 --method {method}")
    y = np.load(tool.folder / "y.npy")
    assert y.dtype == dtype
    np.testing.assert_array_equal(y, laid_out(expected))


@pytest.fixture
def signal(tool):
    x = np.arange(24, dtype="f4").reshape(2, 3, 4)
    np.save(tool.folder / "x", x)
    np.save(tool.folder / "w", np.eye(3, dtype="f4")[..., None])
    return x


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (RUN, "--layout is required"),
        (f"{RUN} --layout channels-last", "each filter has 1 channels, but src has 4"),
        (f"{RUN} --layout channels-first --stride 2x2", "--stride has 2 sizes"),
        (f"{RUN}/inside --layout channels-first", "cannot write"),
        ("check conv --size 4x4 --kernel 5", "the kernel spans 5"),
        ("check conv --size 4x4 --kernel 3x0", "--kernel has a size of zero"),
        ("check conv --size 4x-4", "--size"),
        ("check conv --size 8 --stride 0", "stride along the width is zero"),
        ("check conv --size 8 --channels 3 --groups 2", "--groups 2"),
        ("check conv --size 8x8 --kernel 7 --method winograd", "must be 3"),
        ("bench conv --size 8 --device no-such-device", "no device matches"),
        ("bench", "either a problem"),
    ],
)
def test_mistakes_get_one_line(tool, signal, line, message):
    assert message in tool.refusal(line)


def test_devices_names_the_default(tool):
    assert tool("devices").count("(default)") == 1


def test_verbose_explains_the_choice(tool):
    result = tool.call(f"check {SMALL} --verbose")
    assert result.stdout.startswith("ok")
    assert "chosen: " in result.stderr and "declined: direct depthwise" in result.stderr
