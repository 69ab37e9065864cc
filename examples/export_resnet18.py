#!/usr/bin/env python3
"""Writes pretrained weights for the resnet18 example. Needs PyTorch and timm (pip install timm).

Each tensor becomes a file of little-endian F32 values, with the channels of filters last.
"""

import argparse
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD, ImageNetInfo


def export(model: torch.nn.Module, labels: list[str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point():
            ordered = tensor.permute(0, 2, 3, 1) if tensor.ndim == 4 else tensor
            ordered.numpy().astype("<f4").tofile(folder / f"{name}.f32")
    (folder / "labels.txt").write_text("\n".join(labels) + "\n", encoding="utf-8", newline="\n")


def classify(model: torch.nn.Module, labels: list[str], picture: Path) -> None:
    """Prints what the example should: it prepares the picture in the same way."""
    pixels = torch.from_numpy(np.array(Image.open(picture).convert("RGB"))).permute(2, 0, 1) / 255
    square = min(pixels.shape[1:])
    top, left = ((size - square) // 2 for size in pixels.shape[1:])
    small = torch.nn.functional.adaptive_avg_pool2d(pixels[:, top : top + square, left : left + square], 224)
    mean, deviation = (torch.tensor(values).view(3, 1, 1) for values in (IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD))
    with torch.no_grad():
        best = model(((small - mean) / deviation)[None])[0].softmax(0).topk(5)
    for score, index in zip(best.values.tolist(), best.indices.tolist(), strict=True):
        print(f"{score:.6f} {index:4} {labels[index]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the weights")
    parser.add_argument("--model", default="resnet18.a1_in1k", help="timm's name for the weights")
    parser.add_argument("--picture", type=Path, help="also print PyTorch's top five classes for this picture")
    args = parser.parse_args()

    model = timm.create_model(args.model, pretrained=True).eval()
    classes = ImageNetInfo()
    labels = [classes.index_to_description(i) for i in range(classes.num_classes())]
    export(model, labels, args.folder)
    if args.picture:
        classify(model, labels, args.picture)


if __name__ == "__main__":
    main()
