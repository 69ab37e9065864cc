#!/usr/bin/env python3
"""Exports networks to FOLDER/NAME.onnx, with an input in NAME.x.npy and onnxruntime's output in NAME.y.npy.

A name is a model and a batch size, such as resnet50-b32. The model is one of torchvision's, unet3d or crnn, with
random weights, or one of timm's with its pretrained weights, such as resnet18.a1_in1k.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
import torchvision
from torch import nn

INPUTS = {"r3d_18": (3, 16, 112, 112), "unet3d": (1, 32, 32, 32), "crnn": (1, 32, 100)}


def volume_block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv3d(inputs, outputs, 3, padding=1), nn.BatchNorm3d(outputs), nn.ReLU())


class UNet3d(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([volume_block(1, 16), volume_block(16, 32), volume_block(32, 64)])
        self.grow = nn.ModuleList([nn.ConvTranspose3d(64, 32, 2, 2), nn.Upsample(scale_factor=2, mode="trilinear")])
        self.up = nn.ModuleList([volume_block(64, 32), volume_block(48, 16)])
        self.head = nn.Conv3d(16, 3, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        levels = [self.down[0](x)]
        for block in self.down[1:]:
            levels.append(block(nn.functional.max_pool3d(levels[-1], 2)))
        x = levels.pop()
        for grow, block in zip(self.grow, self.up, strict=True):
            x = block(torch.cat([levels.pop(), grow(x)], 1))
        return torch.softmax(self.head(x), 1)


class Crnn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential()
        for inputs, outputs, window in [(1, 32, (2, 2)), (32, 64, (2, 2)), (64, 64, (2, 1))]:
            convolution = nn.Conv2d(inputs, outputs, 3, padding=1)
            self.features.extend([convolution, nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(window)])
        self.lstm = nn.LSTM(256, 128, num_layers=2, bidirectional=True)
        self.head = nn.Linear(256, 37)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        columns = self.features(x).flatten(1, 2).permute(2, 0, 1)
        return torch.log_softmax(self.head(self.lstm(columns)[0]), 2)


def make_model(name: str, shape: tuple[int, ...]) -> nn.Module:
    if "." in name:
        import timm

        return timm.create_model(name, pretrained=True).eval()
    model = UNet3d() if name == "unet3d" else Crnn() if name == "crnn" else torchvision.models.get_model(name)
    # With the default statistics, the activations of a deep random network fade to nothing or overflow.
    torch.optim.swa_utils.update_bn([torch.randn(2, *shape)], model)
    return model.eval()


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--torchscript", action="store_true", help="use PyTorch's older exporter")
    parser.add_argument("--torch-output", action="store_true", help="save PyTorch's output, not onnxruntime's")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)

    for name in arguments.names:
        torch.manual_seed(0)
        kind, batch = name.rsplit("-b", 1)
        shape = INPUTS.get(kind, (3, 224, 224))
        model, x = make_model(kind, shape), torch.randn(int(batch), *shape)
        path = arguments.folder / f"{name}.onnx"
        torch.onnx.export(model, (x,), path, input_names=["x"], output_names=["y"], dynamo=not arguments.torchscript)
        if arguments.torch_output:
            y = model(x).numpy()
        else:
            import onnxruntime

            y = onnxruntime.InferenceSession(path).run(None, {"x": x.numpy()})[0]
        np.save(path.with_suffix(".x.npy"), x.numpy())
        np.save(path.with_suffix(".y.npy"), y)


if __name__ == "__main__":
    main()
