#!/usr/bin/env python3
"""Print the convolution table of docs/performance.md and draw its plot, from `arm_like bench --csv` and cudnn.py."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
from score import rows

# What an H100 SXM can do at most.
PEAK_TFLOPS = {"f16": 989.0, "tf32": 495.0, "f32": 67.0}
COPY_GBPS = 2900.0

Case = tuple[str, str]  # Its name and its type


def roofline_share(row: dict[str, str]) -> float:
    """The direct method's least time over the measured one. Winograd and cached tensors can exceed 1."""
    return max(float(row["tflops"]) / PEAK_TFLOPS[row["type"]], float(row["gbps"]) / COPY_GBPS)


def draw(ratios: dict[Case, float], peer: str, path: Path) -> None:
    names = list(dict.fromkeys(name for name, _ in ratios))
    figure, axes = plt.subplots(figsize=(7.5, 0.8 + 0.22 * len(names)), layout="constrained")
    for kind, marker in zip(PEAK_TFLOPS, "osD", strict=True):
        if places := [i for i, name in enumerate(names) if (name, kind) in ratios]:
            axes.plot([ratios[names[i], kind] for i in places], places, marker, markersize=5, label=kind.upper())
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log")
    ticks = [
        tick for tick in (0.5, 1, 1.5, 2, 3, 4, 8) if min(ratios.values()) / 1.3 < tick < 1.3 * max(ratios.values())
    ]
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.set_yticks(range(len(names)), names, fontsize=8)
    axes.set(xlabel=f"{peer}'s time over arm_like's", ylim=(len(names), -1))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=100)


def compare(description: str | None) -> tuple[dict[Case, dict[str, str]], dict[Case, float], Path]:
    """From the command line: our rows for the cases that the peer ran, its times, and where to save the plot."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("ours", type=Path, nargs="+")
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--plot", type=Path, required=True)
    args = parser.parse_args()
    theirs = {(row["name"], row["type"]): float(row["us"]) for row in rows(args.peers)}
    return {key: row for row in rows(*args.ours) if (key := (row["name"], row["type"])) in theirs}, theirs, args.plot


def main() -> None:
    ours, theirs, plot = compare(__doc__)
    ratios = {key: theirs[key] / float(row["us"]) for key, row in ours.items()}
    print("| Case |", *(f"{kind.upper()} µs | cuDNN | Roofline |" for kind in PEAK_TFLOPS))
    print("| --- |", "---: | " * 8 + "---: |")
    for name in dict.fromkeys(name for name, _ in ratios):
        cells = [
            f"{float(ours[key]['us']):.1f} | {theirs[key]:.1f} | {roofline_share(ours[key]):.0%} |"
            if key in ratios
            else "| | |"
            for key in ((name, kind) for kind in PEAK_TFLOPS)
        ]
        print(f"| {name} |", *cells)
    draw(ratios, "cuDNN", plot)


if __name__ == "__main__":
    main()
