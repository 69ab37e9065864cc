#!/usr/bin/env python3
"""Time whole networks in PyTorch with cuDNN: networks.py > times.csv

F16, channels-last, batch norm folded, random weights. Each gets the fastest of eager
and torch.compile, with and without CUDA graph replay.
"""

import torch
import torchvision
from cudnn import layouts, measure
from torch.fx.experimental.optimization import fuse

NETWORKS = [
    ("resnet18", (1, 3, 224, 224)),
    ("resnet50", (1, 3, 224, 224)),
    ("resnet50", (32, 3, 224, 224)),
    ("mobilenet_v2", (1, 3, 224, 224)),
    ("r3d_18", (1, 3, 16, 112, 112)),
]


@torch.no_grad()
def main() -> None:
    print("peer,name,type,us,launched_us,method")
    for name, shape in NETWORKS:
        layout = layouts(len(shape) - 2)["channels-last"]
        model = fuse(torchvision.models.get_model(name).eval()).cuda().half().to(memory_format=layout)
        x = torch.randn(shape, device="cuda", dtype=torch.half).to(memory_format=layout)
        variants = {"eager": model, "compiled": torch.compile(model, dynamic=False)}
        times = {method: measure(lambda: variant(x)) for method, variant in variants.items()}
        best = min(times, key=lambda method: min(times[method]))
        launched = min(t[0] for t in times.values())
        print(f"cudnn,network/{name}-b{shape[0]},f16,{min(times[best]):.2f},{launched:.2f},{best}", flush=True)


if __name__ == "__main__":
    main()
