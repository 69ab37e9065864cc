#!/usr/bin/env python3
"""Time cuDNN on a case file: cudnn.py CASES [f16 tf32 f32] > times.csv

Each case gets the fastest of every way to run it: both memory layouts, every
algorithm, with and without CUDA graph replay. Inputs are random and stay on the
device; a time is the median of five batches of back-to-back runs. Convolutions
have no bias or activation. f32 is strict: tensor cores are off.
"""

import argparse
import ctypes
import statistics
import sys
from collections.abc import Callable, Iterator
from ctypes import byref, c_float, c_int, c_size_t, c_ulonglong, c_void_p

import torch
import torch.nn.functional as F

Runs = Iterator[tuple[str, Callable[[], object]]]
torch.backends.cudnn.benchmark = True
torch.backends.cudnn.benchmark_limit = 0
torch.backends.cudnn.version()  # Loads the library.
CUDNN = ctypes.CDLL("libcudnn.so.9")


def call(name: str, *args: object) -> None:
    if status := getattr(CUDNN, "cudnn" + name)(*args):
        raise RuntimeError(f"cudnn{name}: status {status}")


def create(what: str) -> c_void_p:
    handle = c_void_p()
    call("Create" + what, byref(handle))
    return handle


HANDLE = create("")


def on_current_stream() -> c_void_p:
    call("SetStream", HANDLE, c_void_p(torch.cuda.current_stream().cuda_stream))
    return HANDLE


def ints(values: list[int]) -> ctypes.Array:
    return (c_int * len(values))(*values)


def pointer(tensor: torch.Tensor) -> c_void_p:
    return c_void_p(tensor.data_ptr())


def data_type(dtype: torch.dtype) -> int:
    return 2 if dtype == torch.half else 0


def descriptor(tensor: torch.Tensor) -> c_void_p:
    desc = create("TensorDescriptor")
    call(
        "SetTensorNdDescriptor",
        desc,
        data_type(tensor.dtype),
        tensor.dim(),
        ints(list(tensor.shape)),
        ints(list(tensor.stride())),
    )
    return desc


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    parser.add_argument("op")
    for flag in "batch channels filters groups steps inputs hidden layers".split():
        parser.add_argument("--" + flag, type=int, default=1)
    for flag, default in dict(size=1, kernel=1, stride=1, pad=0, dilation=1).items():
        parser.add_argument("--" + flag, type=lambda s: [int(v) for v in s.split("x")], default=[default])
    parser.add_argument("--shortest", type=int)
    parser.add_argument("--mode")
    parser.add_argument("--sequence", default="time-major")
    parser.add_argument("--bidirectional", action="store_true")
    case = parser.parse_args(words)
    for flag in ("kernel", "stride", "pad", "dilation"):
        if len(getattr(case, flag)) == 1:
            setattr(case, flag, getattr(case, flag) * len(case.size))
    return case


def layouts(rank: int) -> dict[str, torch.memory_format]:
    return {
        "channels-last": torch.channels_last if rank == 2 else torch.channels_last_3d,
        "channels-first": torch.contiguous_format,
    }


def conv(c: argparse.Namespace, dtype: torch.dtype) -> Runs:
    for name, layout in layouts(len(c.size)).items():
        x = torch.randn(c.batch, c.channels, *c.size, device="cuda", dtype=dtype).to(memory_format=layout)
        w = torch.randn(c.filters, c.channels // c.groups, *c.kernel, device="cuda", dtype=dtype).to(
            memory_format=layout
        )
        op = F.conv2d if len(c.size) == 2 else F.conv3d
        yield name, lambda: op(x, w, None, c.stride, c.pad, c.dilation, c.groups)


def pool(c: argparse.Namespace, dtype: torch.dtype) -> Runs:
    rank = len(c.size)
    op = getattr(F, f"{c.mode}_pool{rank}d")
    desc = create("PoolingDescriptor")
    call(
        "SetPoolingNdDescriptor",
        desc,
        0 if c.mode == "max" else 1,
        0,
        rank,
        ints(c.kernel),
        ints(c.pad),
        ints(c.stride),
    )
    for name, layout in layouts(rank).items():
        x = torch.randn(c.batch, c.channels, *c.size, device="cuda", dtype=dtype).to(memory_format=layout)
        y = op(x, c.kernel, c.stride, c.pad).to(memory_format=layout)
        x_desc, y_desc = descriptor(x), descriptor(y)
        yield (
            name,
            lambda: call(
                "PoolingForward",
                on_current_stream(),
                desc,
                byref(c_float(1)),
                x_desc,
                pointer(x),
                byref(c_float(0)),
                y_desc,
                pointer(y),
            ),
        )
        yield f"pytorch {name}", lambda: op(x, c.kernel, c.stride, c.pad)
        if c.mode == "avg" and c.kernel == c.size:
            yield f"pytorch mean {name}", lambda: x.mean(tuple(range(2, 2 + rank)))


def lstm(c: argparse.Namespace, dtype: torch.dtype) -> Runs:
    directions = 2 if c.bidirectional else 1
    drop = c.steps - (c.shortest or c.steps)
    lengths = [c.steps - drop * i // max(c.batch - 1, 1) for i in range(c.batch)]
    device_lengths = torch.tensor(lengths, device="cuda", dtype=torch.int32)
    x = torch.randn(c.steps * c.batch, c.inputs, device="cuda", dtype=dtype)
    y = x.new_empty(c.steps * c.batch, c.hidden * directions)
    state = descriptor(x.new_empty(c.layers * directions, c.batch, c.hidden))
    dropout = create("DropoutDescriptor")
    call("SetDropoutDescriptor", dropout, HANDLE, c_float(0), None, c_size_t(0), c_ulonglong(0))
    # Sequences of one length are stored alike whether packed or time-major.
    layout = {"time-major": 0, "packed": 1, "batch-major": 2}[c.sequence]
    layout = 1 if layout == 0 and not drop else layout
    x_desc, y_desc = create("RNNDataDescriptor"), create("RNNDataDescriptor")
    for desc, width in ((x_desc, x.shape[1]), (y_desc, y.shape[1])):
        call("SetRNNDataDescriptor", desc, data_type(dtype), layout, c.steps, c.batch, width, ints(lengths), None)
    math = 1 if dtype == torch.half else 0 if torch.backends.cudnn.allow_tf32 else 3
    for algorithm, name in enumerate(("standard", "persistent-static", "persistent-dynamic", "persistent-small")):
        rnn, weight_bytes, work_bytes = create("RNNDescriptor"), c_size_t(), c_size_t()
        try:
            call(
                "SetRNNDescriptor_v8",
                rnn,
                algorithm,
                2,
                2,
                directions - 1,
                0,
                data_type(dtype),
                0,
                math,
                c.inputs,
                c.hidden,
                c.hidden,
                c.layers,
                dropout,
                int(layout != 1),
            )
            if name == "persistent-dynamic":
                call("BuildRNNDynamic", HANDLE, rnn, c.batch)
            call("GetRNNWeightSpaceSize", HANDLE, rnn, byref(weight_bytes))
            call("GetRNNTempSpaceSizes", HANDLE, rnn, 0, x_desc, byref(work_bytes), byref(c_size_t()))
        except RuntimeError:
            continue
        weights = torch.randn(weight_bytes.value // x.element_size(), device="cuda", dtype=dtype) / c.hidden**0.5
        work = torch.empty(work_bytes.value + 1, device="cuda", dtype=torch.uint8)
        yield (
            name,
            lambda: call(
                "RNNForward",
                on_current_stream(),
                rnn,
                0,
                pointer(device_lengths),
                x_desc,
                pointer(x),
                y_desc,
                pointer(y),
                state,
                None,
                None,
                state,
                None,
                None,
                weight_bytes,
                pointer(weights),
                work_bytes,
                pointer(work),
                c_size_t(0),
                None,
            ),
        )


def microseconds(run: Callable[[], object], repeats: int) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(repeats):
        run()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) * 1e3 / repeats


def measure(run: Callable[[], object]) -> tuple[float, float]:
    """Microseconds a run: launched one by one, and replayed from a CUDA graph."""
    microseconds(run, 3)
    repeats = max(2, min(200, int(5e3 / microseconds(run, 3))))
    launched = statistics.median(microseconds(run, repeats) for _ in range(5))
    graph = torch.cuda.CUDAGraph()
    try:
        with torch.cuda.graph(graph):
            for _ in range(repeats):
                run()
    except RuntimeError:
        return launched, launched
    graph.replay()
    return launched, statistics.median(microseconds(graph.replay, 1) for _ in range(5)) / repeats


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as lines:
        cases = [parse(words) for line in lines if (words := line.split("#")[0].split())]
    print(torch.cuda.get_device_name(), "cuDNN", torch.backends.cudnn.version(), file=sys.stderr)
    print("peer,name,type,us,launched_us,method")
    for kind in sys.argv[2:] or ["f16", "tf32", "f32"]:
        torch.backends.cudnn.allow_tf32 = kind != "f32"
        for case in cases:
            results = []
            for method, run in {"conv": conv, "pool": pool, "lstm": lstm}[case.op](
                case, torch.half if kind == "f16" else torch.float
            ):
                try:
                    results.append((measure(run), method))
                except RuntimeError as error:
                    print(case.name, kind, method, "unsupported:", error, file=sys.stderr)
            if results:
                times, method = min(results, key=lambda r: min(r[0]))
                print(
                    f"cudnn,{case.name},{kind},{min(times):.2f},{min(t[0] for t, _ in results):.2f},{method}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
