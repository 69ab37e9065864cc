"""Runs random ONNX graphs against NumPy, to try fusion, views and memory sharing in ways that nobody thought of.

random_graphs.py TOOL FIRST_SEED COUNT [FLAGS...]
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy_reference import convolve
from onnx_writer import model, node, port, tensor

ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Max": np.maximum}


class RandomGraph:
    """Each step adds nodes on the four-dimensional tensor that it is given, and works out their results."""

    def __init__(self, seed):
        self.rng, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.nodes, self.weights = [], []
        self.values = {"x": self.draw(*map(self.rng.choice, [(1, 2), (3, 4, 8), (4, 5), (4, 7)]))}
        steps = [self.convolution] * 5 + [self.pair] * 4 + [self.with_constant, self.activation, self.concatenate] * 2
        steps += [self.pad, self.slice, self.transpose, self.reshape, self.gate]
        steps += [self.branches, self.branches, self.dense_block, self.shortcut, self.tokens, self.swap_halves]
        for _ in range(self.rng.randint(6, 14)):
            self.rng.choice(steps)(self.pick() if self.rng.random() < 0.25 else list(self.values)[-1])
        self.outputs = sorted({list(self.values)[-1], *(self.pick() for _ in range(self.rng.randrange(3)))} - {"x"})

    def draw(self, *shape):
        return self.numbers.uniform(-1, 1, shape).astype("f4")

    def pick(self, fits=lambda shape: True):
        return self.rng.choice([name for name, value in self.values.items() if fits(value.shape)])

    def emit(self, op, operands, result, **attributes):
        """An operand is a name, or else a constant."""
        names = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        name = f"t{len(self.values)}"
        self.nodes.append(node(op, ",".join(names), name, **attributes))
        self.values[name] = np.asarray(result, float)
        return name

    def constant(self, values):
        self.weights.append(tensor(name := f"c{len(self.weights)}", np.array(values)))
        return name

    def convolution(self, x, filters=None, side=None):
        channels, side = self.values[x].shape[1], side or self.rng.choice([1, 1, 3])
        groups = channels if side == 3 and filters in (None, channels) and self.rng.random() < 0.5 else 1
        filters = filters or (channels if groups > 1 else self.rng.choice([channels, channels, 4, 5]))
        w = self.draw(filters, channels // groups, side, side) / np.float32(side * np.sqrt(channels // groups))
        bias, pad = [self.draw(filters)] * self.rng.randrange(2), [side // 2] * 2
        y = convolve(self.values[x], w, [1, 1], pad, pad, [1, 1], groups) + sum(b[:, None, None] for b in bias)
        return self.emit("Conv", [x, w, *bias], y, pads=pad * 2, group=groups)

    def branches(self, x):
        filters, op = self.rng.choice([self.values[x].shape[1], 16]), self.rng.choice(["Add", "Add", "Max"])
        total = self.arithmetic(op, self.convolution(x, filters), self.convolution(x, filters))
        if filters == self.values[x].shape[1]:
            self.arithmetic("Add", total, self.rng.choice([x, self.with_constant(x)]))

    def dense_block(self, x):
        parts = [x]
        for _ in range(3):
            parts.append(self.convolution(x))
            x = self.emit("Concat", parts, np.concatenate([self.values[part] for part in parts], 1), axis=1)

    def shortcut(self, x):
        x = self.convolution(x, 16)
        self.arithmetic(
            "Add", self.convolution(self.activation(self.convolution(x, 16)), 5, 1), self.convolution(x, 5, 1)
        )

    def swap_halves(self, x):
        if (half := self.values[x].shape[3] // 2) > 0:
            a, b = (self.emit("Slice", [x, [i], [i + half], [3]], self.values[x][..., i : i + half]) for i in (0, half))
            parts = [self.with_constant(b), a]
            self.pair(self.emit("Concat", parts, np.concatenate([self.values[part] for part in parts], 3), axis=3))

    def tokens(self, x):
        n, c, h, w = self.values[x].shape
        self.activation(self.transpose(self.reshape(self.convolution(x, c), [n, c, 1, h * w]), [0, 2, 3, 1]))

    def arithmetic(self, op, *operands):
        operands = self.rng.sample(operands, 2)
        return self.emit(op, operands, ARITHMETIC[op](*(self.values[o] if isinstance(o, str) else o for o in operands)))

    def pair(self, x):
        self.arithmetic(self.rng.choice(["Add"] * 4 + list(ARITHMETIC)), x, self.pick(self.values[x].shape.__eq__))

    def with_constant(self, x):
        _, c, h, w = self.values[x].shape
        shape = self.rng.choice([(c, 1, 1), (c, 1, 1), (), (w,), (c, h, w)])
        return self.arithmetic(self.rng.choice(list(ARITHMETIC)), x, self.draw(*shape))

    def activation(self, x):
        if self.rng.random() < 0.6:
            return self.emit("LeakyRelu", [x], np.maximum(self.values[x], self.values[x] / 4), alpha=0.25)
        return self.arithmetic("Mul", x, self.emit("Sigmoid", [x], 1 / (1 + np.exp(-self.values[x]))))

    def gate(self, x):
        self.arithmetic("Mul", x, self.emit("GlobalMaxPool", [x], self.values[x].max((2, 3), keepdims=True)))

    def concatenate(self, x):
        axis = self.rng.choice([0, 1, 1, 1, 2, 3])
        rest = np.delete(self.values[x].shape, axis).tolist()
        parts = self.rng.sample([x, self.pick(lambda shape: np.delete(shape, axis).tolist() == rest)], 2)
        self.emit("Concat", parts, np.concatenate([self.values[part] for part in parts], axis), axis=axis)

    def pad(self, x):
        before, after = ([0, 0, self.rng.randrange(2), self.rng.randrange(3)] for _ in range(2))
        self.emit("Pad", [x, before + after], np.pad(self.values[x], list(zip(before, after, strict=True))))

    def slice(self, x):
        axis, step = self.rng.randrange(4), self.rng.choice([1, 1, 2, -1])
        start, end = self.rng.randrange(self.values[x].shape[axis] // 2 + 1) if step > 0 else -1, 1000 * step
        y = self.values[x][(slice(None),) * axis + (slice(start, end, step),)]
        self.emit("Slice", [x, [start], [end], [axis], [step]], y)

    def transpose(self, x, order=None):
        order = order or self.rng.sample(range(4), 4)
        return self.emit("Transpose", [x], self.values[x].transpose(order), perm=order)

    def reshape(self, x, shape=None):
        n, c, h, w = self.values[x].shape
        shape = shape or self.rng.choice([[n, c, w, h], [n, c * h, 1, w], [1, n * c, h, w], [n, h, w, c]])
        return self.emit("Reshape", [x, shape], self.values[x].reshape(shape))


def check_graph(tool, seed, flags=()):
    """What went wrong, if anything."""
    graph = RandomGraph(seed)
    x, outputs = graph.values["x"], [f"--output={name}={name}.npy" for name in graph.outputs]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.onnx").write_bytes(
            model(graph.nodes, [port("x", x.shape)], ",".join(graph.outputs), graph.weights)
        )
        np.save(Path(folder, "x.npy"), x)
        command = [Path(tool).resolve(), "infer", "m.onnx", "--input=x.npy", *outputs, *flags]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            return f"exit status {result.returncode}: {result.stderr}"
        # A result may be the small difference of large values.
        bound = (4e-3 if "--type=f16" in flags else 2e-5) * max(np.abs(value).max() for value in graph.values.values())
        for name in graph.outputs:
            actual, expected = np.load(Path(folder, f"{name}.npy")), graph.values[name]
            if actual.shape != expected.shape or not np.abs(actual - expected).max() <= bound:
                return f"{name} is wrong"
    return None


if __name__ == "__main__":
    first, count, failures = int(sys.argv[2]), int(sys.argv[3]), 0
    for seed in range(first, first + count):
        fault = check_graph(sys.argv[1], seed, sys.argv[4:])
        print(f"seed {seed}: {fault or 'ok'}", flush=True)
        failures += fault is not None
    sys.exit(failures > 0)
