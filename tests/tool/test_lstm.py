"""`arm_like run lstm` against NumPy, on files laid out as PyTorch's."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

FILES = "run lstm --src x.npy --dst y.npy --weights w"


def save_weights(folder, inputs, units, layers=1, suffixes=("",), projection=0):
    random = np.random.default_rng(1)
    outputs = projection or units
    weights = {}
    for layer in range(layers):
        width = len(suffixes) * outputs if layer else inputs
        shapes = {"weight_ih": (4 * units, width), "weight_hh": (4 * units, outputs)}
        shapes |= {"bias_ih": 4 * units, "bias_hh": 4 * units}
        shapes |= {"weight_hr": (projection, units)} if projection else {}
        for suffix in suffixes:
            weights |= {f"{k}_l{layer}{suffix}": random.normal(0, 0.4, s).astype("f4") for k, s in shapes.items()}
    (folder / "w").mkdir()
    for name, array in weights.items():
        np.save(folder / "w" / name, array)
    return weights


def plane(weights, key, x, h, c):
    """One direction of one layer on one sequence: its outputs and last states."""
    outputs = []
    for step in x:
        sums = weights["weight_ih" + key] @ step + weights["weight_hh" + key] @ h
        i, f, g, o = np.split(sums + weights["bias_ih" + key] + weights["bias_hh" + key], 4)
        c = c / (1 + np.exp(-f)) + np.tanh(g) / (1 + np.exp(-i))
        h = np.tanh(c) / (1 + np.exp(-o))
        h = weights["weight_hr" + key] @ h if "weight_hr" + key in weights else h
        outputs.append(h)
    return np.reshape(outputs, (len(x), len(h))), h, c


def test_stacked_bidirectional_projected_with_lengths_and_states(tool):
    weights = save_weights(tool.folder, 6, 5, layers=2, suffixes=("", "_reverse"), projection=3)
    random = np.random.default_rng(2)
    x, h, c = (random.normal(size=shape) for shape in [(3, 4, 6), (4, 3, 3), (4, 3, 5)])
    for name, array in {"x": x, "h": h, "c": c}.items():
        np.save(tool.folder / name, array.astype("f4"))
    states = "--initial-hidden h.npy --initial-cell c.npy --final-hidden h.npy --final-cell c.npy"
    tool(f"{FILES} --sequence batch-major --lengths 2,0,4 {states}")

    y = np.zeros((3, 4, 6))
    for n, length in enumerate([2, 0, 4]):
        steps = x[n, :length]
        for layer in range(2):
            p, q = 2 * layer, 2 * layer + 1
            forward, h[p, n], c[p, n] = plane(weights, f"_l{layer}", steps, h[p, n], c[p, n])
            backward, h[q, n], c[q, n] = plane(weights, f"_l{layer}_reverse", steps[::-1], h[q, n], c[q, n])
            steps = np.hstack([forward, backward[::-1]])
        y[n, :length] = steps
    for name, expected in {"y": y, "h": h, "c": c}.items():
        np.testing.assert_allclose(np.load(tool.folder / f"{name}.npy"), expected, atol=1e-4)


def test_packed_f16(tool):
    weights = save_weights(tool.folder, 4, 8)
    x = np.random.default_rng(3).normal(size=(5, 4)).astype("f2")
    np.save(tool.folder / "x", x)
    tool(f"{FILES} --sequence packed --lengths 2,3")
    y = np.load(tool.folder / "y.npy")
    assert y.dtype == np.float16
    for rows in [0, 2, 4], [1, 3]:
        np.testing.assert_allclose(y[rows], plane(weights, "_l0", x[rows], np.zeros(8), np.zeros(8))[0], atol=8e-3)


@pytest.mark.parametrize(
    ("flags", "lost", "cause"),
    [
        ("--lengths 3,4", None, "sequence 1 has length 4"),
        ("--lengths 3", None, "1 lengths for a batch of 2"),
        ("--lengths 3,,1", None, "--lengths"),
        ("--sequence packed --lengths 3,3", None, "two axes"),
        ("--layers 3", None, "has 2 layers"),
        ("--initial-cell x.npy", None, "initial_cell is"),
        ("--final-cell ./y.npy", None, "two outputs would be saved in ./y.npy"),
        ("", "weight_hh_l1", "weight_hh_l1 is missing"),
        ("", "bias_hh_l1", "no bias_hh_l1.npy"),
    ],
)
def test_bad_input_names_the_cause(tool, flags, lost, cause):
    save_weights(tool.folder, 4, 8, layers=2)
    np.save(tool.folder / "x", np.ones((3, 2, 4), "f4"))
    if lost:
        (tool.folder / "w" / f"{lost}.npy").unlink()
    assert cause in tool.refusal(f"{FILES} {flags}")
    assert not (tool.folder / "y.npy").exists()


def test_two_processes_share_the_device(tool):
    line = "bench lstm --inputs 8 --hidden 16 --layers 2 --batch 2 --steps 50 --shortest 9 --matching stacked"
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(tool.call, [line, line]))
    if "no candidate" in results[0].stderr:
        pytest.skip("work-groups cannot exchange state here")
    for result in results:
        assert result.returncode == 0, result.stderr
        assert "resident" in result.stdout
