"""Saves timm's pretrained ResNet-18 for photograph.cpp, with an open height and width. Needs timm and onnx.

python3 examples/export_classifier.py classifier.onnx labels.txt
"""

import argparse
from pathlib import Path

import timm
import torch
from timm.data import ImageNetInfo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("labels", type=Path)
    arguments = parser.parse_args()

    network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    axes = {"image": {2: "height", 3: "width"}}
    example = (torch.zeros(1, 3, 224, 224),)
    torch.onnx.export(network, example, arguments.model, input_names=["image"], dynamic_axes=axes, dynamo=False)
    info = ImageNetInfo()
    labels = (info.index_to_description(index) for index in range(info.num_classes()))
    arguments.labels.write_text("".join(f"{label}\n" for label in labels), encoding="utf-8")


if __name__ == "__main__":
    main()
