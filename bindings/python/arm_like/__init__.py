"""Neural-network inference on any OpenCL device: ONNX models, graphs and single layers."""

import atexit
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from arm_like._native import (
    Error,
    FrameReader,
    Function,
    Graph,
    Model,
    Port,
    Tensor,
    Value,
    devices,
    synchronize,
    version,
)

__all__ = ["Error", "FrameReader", "Function", "Graph", "Model", "Port", "Tensor", "Value"]
__all__ += ["conv", "conv_transpose", "devices", "lstm", "pool", "provider_library", "synchronize"]
__version__: str = version

PerAxis = int | Sequence[int]
Device = int | str | None

# PoCL crashes if the process ends while it compiles a kernel.
atexit.register(synchronize)


def provider_library() -> str:
    """The path to give to onnxruntime.register_execution_provider_library."""
    path = Path(__file__).with_name("libarm_like_onnxruntime.so")
    if not path.exists():
        raise Error("this build has no ONNX Runtime provider: install again with its headers in CMAKE_PREFIX_PATH")
    return str(path)


def _hashable(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _device_of(input: object, device: Device) -> Device:
    return input.device if device is None and isinstance(input, Tensor) else device


@lru_cache(maxsize=256)
def _filtering(method: str, device: Device, fast_math: bool, *options: Any) -> Function:
    def build(graph: Graph, input: Value, weight: Value, bias: Value | None = None) -> Any:
        return getattr(graph, method)(input, weight, bias, *options, fast_math=fast_math)

    return Function(build, device=device)


def conv(
    input: object,
    weight: object,
    bias: object = None,
    stride: PerAxis = 1,
    padding: PerAxis | Literal["valid", "same"] = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    *,
    fast_math: bool = False,
    device: Device = None,
) -> Any:
    """PyTorch's conv1d, conv2d or conv3d. The result is a Tensor if an argument is one, else a NumPy array."""
    options = _hashable(stride), _hashable(padding), _hashable(dilation), groups
    function = _filtering("conv", _device_of(input, device), fast_math, *options)
    return function(input, weight) if bias is None else function(input, weight, bias)


def conv_transpose(
    input: object,
    weight: object,
    bias: object = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
    *,
    fast_math: bool = False,
    device: Device = None,
) -> Any:
    """PyTorch's conv_transpose1d, conv_transpose2d or conv_transpose3d."""
    options = _hashable(stride), _hashable(padding), _hashable(output_padding), groups, _hashable(dilation)
    function = _filtering("conv_transpose", _device_of(input, device), fast_math, *options)
    return function(input, weight) if bias is None else function(input, weight, bias)


@lru_cache(maxsize=256)
def _pooling(device: Device, mode: str, output_size: Any, *options: Any) -> Function:
    return Function(lambda graph, input: graph.pool(input, *options, mode=mode, output_size=output_size), device=device)


def pool(
    input: object,
    kernel_size: PerAxis | None = None,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    *,
    mode: Literal["max", "avg", "l2"] = "max",
    output_size: PerAxis | None = None,
    device: Device = None,
) -> Any:
    """PyTorch's max_pool, avg_pool or lp_pool in 1D to 3D. With `output_size` in place of a kernel, it is adaptive."""
    window = _hashable(kernel_size), _hashable(stride), _hashable(padding), _hashable(dilation)
    function = _pooling(_device_of(input, device), mode, _hashable(output_size), *window, ceil_mode, count_include_pad)
    return function(input)


@lru_cache(maxsize=256)
def _recurrence(device: Device, names: tuple[str, ...], batch_first: bool, fast_math: bool) -> Function:
    def build(graph: Graph, input: Value, *rest: Value) -> tuple[Value, ...]:
        weights = dict(zip(names, rest, strict=True))
        hx = (weights.pop("h_0"), weights.pop("c_0")) if "h_0" in weights else None
        lengths = weights.pop("lengths", None)
        output, state = graph.lstm(input, weights, hx, batch_first=batch_first, lengths=lengths, fast_math=fast_math)
        return output, *state

    return Function(build, device=device)


def lstm(
    input: object,
    weights: Mapping[str, object],
    hx: tuple[object, object] | None = None,
    *,
    batch_first: bool = False,
    lengths: object = None,
    fast_math: bool = False,
    device: Device = None,
) -> tuple[Any, tuple[Any, Any]]:
    """PyTorch's nn.LSTM: output, (h_n, c_n). `weights` is its state_dict(), which tells the layers and directions."""
    operands = dict(weights)
    if hx is not None:
        operands["h_0"], operands["c_0"] = hx
    if lengths is not None:
        operands["lengths"] = lengths
    function = _recurrence(_device_of(input, device), tuple(operands), batch_first, fast_math)
    output, hidden, cell = function(input, *operands.values())
    return output, (hidden, cell)
