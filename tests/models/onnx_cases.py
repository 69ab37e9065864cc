"""Runs ONNX's backend cases, from the installed onnx package, through `arm_like infer`.

A case may be refused only for something that is not supported. Any other refusal, and any wrong result, is a failure.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import onnx

DATA = Path(onnx.__file__).parent / "backend/test/data"
# Besides what is missing altogether: F64 is computed in F32, and a tensor has six axes.
LIMITS = ("not supported", "which F32 cannot hold", "the limit is six")
# Their stored outputs wrap round, -236 to 20, where the operator's definition and ONNX Runtime saturate.
FAULTY = ("test_qlinearmatmul_2D_int8", "test_qlinearmatmul_3D_int8")


def read_tensor(path: Path) -> np.ndarray:
    return onnx.numpy_helper.to_array(onnx.load_tensor(path))


def agrees(actual: np.ndarray, expected: np.ndarray) -> bool:
    if actual.shape != expected.shape or expected.dtype.kind in "biu":
        return np.array_equal(actual, expected)
    floor = 2e-3 if expected.dtype == np.float16 else 1e-5
    return np.allclose(actual.astype(float), expected.astype(float), rtol=1e-3, atol=floor, equal_nan=True)


def run_case(tool: str, folder: Path) -> tuple[str, str]:
    """The outcome, and what lies behind it."""
    graph, tensors = onnx.load(folder / "model.onnx").graph, folder / "test_data_set_0"
    defaults = {tensor.name for tensor in graph.initializer}
    inputs = [port.name for port in graph.input if port.name not in defaults]
    with tempfile.TemporaryDirectory() as scratch:
        flags = [f"--input={name}={tensors}/input_{i}.pb" for i, name in enumerate(inputs)]
        flags += [f"--output={port.name}={scratch}/{i}.npy" for i, port in enumerate(graph.output)]
        result = subprocess.run([tool, "infer", "model.onnx", *flags], cwd=folder, capture_output=True, timeout=300)
        message = result.stderr.decode(errors="replace").strip()
        if result.returncode:
            is_limit = result.returncode == 1 and any(limit in message for limit in LIMITS)
            return "unsupported" if is_limit else "FAILED", message
        for i, port in enumerate(graph.output):
            if not agrees(np.load(f"{scratch}/{i}.npy"), read_tensor(tensors / f"output_{i}.pb")):
                return "FAILED", f"output {port.name} is wrong"
    return "passed", message


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""], help="Parts of the names of the cases. Default: all")
    parser.add_argument("--tool", default="build/bin/arm_like")
    parser.add_argument("--sample", type=int, help="How many of those cases to run. Default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--least", type=int, default=1, help="How many must pass")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    cases = sorted(path.parent for path in DATA.glob("*/*/test_data_set_0"))
    cases = [case for case in cases if any(part in case.name for part in arguments.names)]
    cases = [case for case in cases if not case.name.startswith(FAULTY)]
    if arguments.sample:
        cases = random.Random(arguments.seed).sample(cases, min(arguments.sample, len(cases)))
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(partial(run_case, os.path.abspath(arguments.tool)), cases)
        for case, (outcome, detail) in zip(cases, results, strict=True):
            counts[outcome] += 1
            if detail:
                print(f"{outcome} {case.name}: {detail}", flush=True)
    print(f"{len(cases)} cases:", ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return int(counts["FAILED"] > 0 or counts["passed"] < arguments.least)


if __name__ == "__main__":
    sys.exit(main())
