"""Pooling and the small layers through the tool."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view


def windows(x, kernel, stride, pad, fill):
    """For channels-first x: the windows, with their taps in the last axis."""
    rank = x.ndim - 2
    padded = np.pad(x.astype(np.float64), [(0, 0)] * 2 + [(pad, pad)] * rank, constant_values=fill)
    views = sliding_window_view(padded, (kernel,) * rank, axis=tuple(range(2, x.ndim)))
    views = views[(slice(None),) * 2 + (slice(None, None, stride),) * rank]
    return views.reshape(*views.shape[: x.ndim], -1)


REDUCTIONS = {
    "max": lambda x, *window: windows(x, *window, -np.inf).max(-1),
    "avg": lambda x, *window: windows(x, *window, 0).mean(-1),
    "avg --exclude-padding": lambda x, *window: np.nanmean(windows(x, *window, np.nan), -1),
    "l2": lambda x, *window: np.linalg.norm(windows(x, *window, 0), axis=-1),
}


@pytest.mark.parametrize(
    ("mode", "shape", "layout", "dtype"),
    [
        ("max", (2, 3, 5, 6, 7), "channels-first", np.float32),
        ("avg", (1, 8, 9, 6), "channels-last", np.float16),
        ("avg --exclude-padding", (2, 3, 11), "channels-last", np.float32),
        ("l2", (1, 2, 8, 8), "channels-first", np.float32),
    ],
)
def test_run_agrees_with_numpy(tool, mode, shape, layout, dtype):
    def stored(array):
        return np.moveaxis(array, 1, -1) if layout == "channels-last" else array

    x = np.random.default_rng(1).standard_normal(shape).astype(dtype)
    np.save(tool.folder / "x.npy", stored(x))
    tool(f"run pool --mode {mode} --kernel 3 --stride 2 --pad 1 --layout {layout} --src x.npy --dst y.npy")
    y, expected = np.load(tool.folder / "y.npy"), stored(REDUCTIONS[mode](x, 3, 2, 1))
    assert (y.dtype, y.shape) == (dtype, expected.shape)
    assert np.abs(y - expected).max() <= (2e-3 if dtype == np.float16 else 2e-5) * np.abs(expected).max()


def test_a_single_element_keeps_its_five_axes(tool):
    np.save(tool.folder / "x.npy", np.full((1, 1, 1, 1, 1), -3, np.float32))
    tool("run pool --kernel 1 --layout channels-first --src x.npy --dst y.npy")
    assert np.load(tool.folder / "y.npy").tolist() == [[[[[-3]]]]]


def test_check_and_bench(tool):
    assert tool("check pool --mode avg --channels 5 --size 9x14 --output-size 4x3").startswith("ok")
    problem = "pool --channels 8 --size 5x9x9 --kernel 2x3x3 --stride 2 --dilation 1x2x1 --pad-end 1 --ceil"
    header, row = tool(f"bench {problem} --type f16 --csv").splitlines()
    assert float(dict(zip(header.split(","), row.split(","), strict=True))["us"]) > 0


def test_every_small_layer_passes_its_check(tool):
    ops = "copy relu gelu add gate batch-norm cast softmax permute concatenate pad nearest linear".split()
    layouts = ["channels-last --size 3x4x5", "channels-first --size 5x7"]
    lines = [f"{op} layer --op {op} --batch 2 --channels 6 --layout {layouts[i % 2]}\n" for i, op in enumerate(ops)]
    (tool.folder / "cases.txt").write_text("".join(lines))
    assert [line.split()[:2] for line in tool("check --cases cases.txt").splitlines()] == [["ok", op] for op in ops]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "--kernel or --output-size"),
        ("--kernel 9", "spans 9 along the width"),
        ("--kernel 2 --stride 0", "stride along the width is zero"),
        ("--kernel 2x2x2", "has 2 spatial axes"),
        ("--output-size 2 --kernel 2", "excludes"),
        ("--output-size 2 --pad 1", "no padding"),
        ("--kernel 2 --mode min", "--mode"),
    ],
)
def test_refusals_name_the_cause(tool, flags, cause):
    assert cause in tool.refusal(f"check pool --channels 2 --size 4x4 {flags}")
