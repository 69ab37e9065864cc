#!/usr/bin/env python3
"""The timed networks, with random weights.

    networks.py export FOLDER [NAME...]   STEM.onnx for each, and cases.txt for `arm_like bench --cases`
    networks.py time [NAME...] > times.csv   PyTorch with cuDNN and cuBLAS, in F16 (needs CUDA)

PyTorch gets channels-last tensors, folded batch norms, and the fastest of eager and torch.compile, with and without
CUDA graph replay. A NAME may be the start of one, such as latency/.
"""

import argparse
import multiprocessing
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from multiprocessing.synchronize import Barrier, Lock
from pathlib import Path

import models
import torch
import torchvision
from torch import nn
from torch.fx.experimental.optimization import fuse


@dataclass
class Network:
    make: Callable[[], nn.Module]
    shape: tuple[int, ...]

    def build(self) -> nn.Module:
        torch.manual_seed(0)
        model = self.make()
        # With the default statistics, the activations of a deep random network fade to nothing or overflow.
        torch.optim.swa_utils.update_bn([torch.randn(2, *self.shape[1:])], model)
        return model.eval()


def vision(name: str, batch: int, shape: tuple[int, ...] = (3, 224, 224)) -> Network:
    return Network(partial(torchvision.models.get_model, name), (batch, *shape))


NETWORKS = {
    "latency/resnet18-b1": vision("resnet18", 1),
    "latency/resnet50-b1": vision("resnet50", 1),
    "latency/mobilenet_v2-b1": vision("mobilenet_v2", 1),
    "latency/mobilenet_v3-b1": vision("mobilenet_v3_large", 1),
    "latency/efficientnet_b0-b1": vision("efficientnet_b0", 1),
    "latency/convnext_tiny-b1": vision("convnext_tiny", 1),
    "latency/detector-b1": Network(models.Detector, (1, 3, 640, 640)),
    "throughput/resnet50-b32": vision("resnet50", 32),
    "throughput/mobilenet_v2-b32": vision("mobilenet_v2", 32),
    "throughput/convnext_tiny-b32": vision("convnext_tiny", 32),
    "throughput/detector-b16": Network(models.Detector, (16, 3, 640, 640)),
    "throughput/upscaler-540p": Network(models.Upscaler, (1, 3, 540, 960)),
    "volume/r3d_18-b1": vision("r3d_18", 1, (3, 16, 112, 112)),
    "volume/unet3d-128": Network(models.UNet3d, (1, 1, 128, 128, 128)),
    "attention/vit_b-b1": Network(partial(models.Encoder, nn.Conv2d(3, 768, 16, 16), 768, 12), (1, 3, 224, 224)),
    "attention/vit_b-b32": Network(partial(models.Encoder, nn.Conv2d(3, 768, 16, 16), 768, 12), (32, 3, 224, 224)),
    "attention/speech-b1": Network(partial(models.Encoder, nn.Conv1d(80, 384, 3, 2, 1), 384, 4), (1, 80, 3000)),
}


@torch.no_grad()
def export(name: str, network: Network, folder: Path) -> str:
    path = folder / f"{name.split('/')[1]}.onnx"
    x = torch.randn(network.shape)
    torch.onnx.export(network.build(), (x,), path, input_names=["x"], output_names=["y"], verbose=False)
    return f"{name} {path}\n"


@torch.no_grad()
def time_one(name: str, network: Network, gpu: Lock, together: Barrier) -> None:
    """Processes compile together, but have the GPU to themselves while cuDNN chooses and while they are timed."""
    from cudnn import layouts, measure

    rank = len(network.shape) - 2
    layout = layouts(rank)["channels-last"] if rank > 1 else torch.contiguous_format
    model = network.build()
    if any(isinstance(layer, (nn.BatchNorm2d, nn.BatchNorm3d)) for layer in model.modules()):
        model = fuse(model)
    model = model.cuda().half().to(memory_format=layout)
    x = torch.randn(network.shape, device="cuda", dtype=torch.half).to(memory_format=layout)
    together.wait()
    with gpu:
        times = {"eager": measure(lambda: model(x))}
    together.wait()
    compiled = torch.compile(model, dynamic=False)
    compiled(x)
    torch.cuda.synchronize()
    together.wait()
    with gpu:
        times["compiled"] = measure(lambda: compiled(x))
        best = min(times, key=lambda method: min(times[method]))
        launched = min(t[0] for t in times.values())
        print(f"cudnn,{name},f16,{min(times[best]):.2f},{launched:.2f},{best}", flush=True)


def main(networks: dict[str, Network]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("export").add_argument("folder", type=Path)
    commands.add_parser("time")
    for command in commands.choices.values():
        command.add_argument("names", nargs="*", default=[""])
    args = parser.parse_args()
    chosen = [item for item in networks.items() if item[0].startswith(tuple(args.names))]
    context = multiprocessing.get_context("spawn")
    if args.command == "export":
        args.folder.mkdir(parents=True, exist_ok=True)
        with context.Pool(initializer=torch.set_num_threads, initargs=(2,)) as pool:
            lines = pool.starmap(partial(export, folder=args.folder), chosen)
        (args.folder / "cases.txt").write_text("".join(lines), encoding="utf-8")
        return
    print("peer,name,type,us,launched_us,method", flush=True)
    gpu, together = context.Lock(), context.Barrier(len(chosen), timeout=240)
    processes = [context.Process(target=time_one, args=(*item, gpu, together)) for item in chosen]
    for process in processes:
        process.start()
    for process in processes:
        process.join()


if __name__ == "__main__":
    main(NETWORKS)
