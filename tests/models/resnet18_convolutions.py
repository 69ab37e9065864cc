#!/usr/bin/env python3
"""Check `arm_like run conv` against PyTorch on every convolution of a pretrained ResNet-18.

Each layer is fed the activations that the network has for a photograph. Needs torch, torchvision, safetensors and
huggingface_hub.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
import torchvision
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file

TOLERANCES = {"f32": 2e-5, "tf32": 2e-3, "f16": 2e-3}
Layer = tuple[str, torch.nn.Conv2d, torch.Tensor]


def layers_with_inputs(weights: str, picture: Path) -> list[Layer]:
    model = torchvision.models.resnet18().eval()
    model.load_state_dict(load_file(weights))
    model.requires_grad_(False)
    layers: list[Layer] = []
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.Conv2d):
            module.register_forward_pre_hook(lambda conv, args, name=name: layers.append((name, conv, args[0].clone())))
    prepare = torchvision.models.ResNet18_Weights.DEFAULT.transforms()
    model(prepare(Image.open(picture).convert("RGB"))[None])
    return layers


def error_of(tool: Path, layer: Layer, kind: str, layout: str) -> float:
    """The largest difference from PyTorch's F64 result, as a share of its largest value."""
    _, conv, inputs = layer
    src, weights = (t.to(torch.half if kind == "f16" else torch.float) for t in (inputs, conv.weight))
    expected = torch.nn.functional.conv2d(src.double(), weights.double(), None, conv.stride, conv.padding)
    order = (0, 2, 3, 1) if layout == "channels-last" else (0, 1, 2, 3)
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/x.npy", src.permute(order).numpy())
        np.save(f"{folder}/w.npy", weights.permute(order).numpy())
        flags = f"--layout {layout} --type {kind} --stride {conv.stride[0]} --pad {conv.padding[0]}"
        command = f"run conv --src x.npy --weights w.npy --dst y.npy {flags}"
        subprocess.run([tool, *command.split()], cwd=folder, check=True)
        actual = torch.from_numpy(np.load(f"{folder}/y.npy"))
    return float((actual - expected.permute(order)).abs().max() / expected.abs().max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--weights", help="a safetensors file; default: download timm/resnet18.a1_in1k")
    parser.add_argument("--tool", type=Path, default=Path("build/bin/arm_like"))
    parser.add_argument("--types", nargs="+", choices=TOLERANCES, default=["f32", "f16"])
    args = parser.parse_args()

    weights = args.weights or hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    layers = layers_with_inputs(weights, args.picture)
    passed = True
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for kind in args.types:
            for layout in ("channels-first", "channels-last"):
                jobs = [pool.submit(error_of, args.tool.resolve(), layer, kind, layout) for layer in layers]
                errors = np.array([job.result() for job in jobs])
                passed &= bool(errors.max() <= TOLERANCES[kind])
                worst = layers[errors.argmax()][0]
                print(f"{kind:4} {layout:14} {len(layers)} layers, largest error {errors.max():.1e} in {worst}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
