#!/usr/bin/env python3
"""Compare the three sequence layouts, beside cuDNN.

lstm_layouts.py measure TOOL > times.csv    needs an NVIDIA GPU and PyTorch
lstm_layouts.py report times.csv PLOT.png   prints the tables of docs/lstm.md; needs Matplotlib
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

STEPS, WIDTH, ELEMENT_BYTES = 200, 256, 2
BATCHES, PADDINGS = (8, 64, 256), (0, 25, 50)
LAYOUTS = ("time-major", "batch-major", "packed")
REPACKED = "pack + packed + unpack"
Row = tuple[str, str, float, float]  # Library, case, microseconds, bytes


@dataclass(frozen=True)
class Case:
    batch: int
    padding: int  # Per cent of a padded tensor
    layout: str

    @property
    def name(self) -> str:
        return f"b{self.batch}-p{self.padding}-{self.layout.replace(' ', '')}"

    @property
    def shortest(self) -> int:
        return max(1, STEPS - STEPS * self.padding // 50)

    def line(self) -> str:
        layout = "time-major --repack" if self.layout == REPACKED else self.layout
        sizes = f"--batch {self.batch} --steps {STEPS} --shortest {self.shortest} --inputs {WIDTH} --hidden {WIDTH}"
        return f"{self.name} lstm {sizes} --sequence {layout}"

    def tensor_bytes(self) -> int:
        """The input and the output."""
        padded = STEPS * self.batch
        packed = sum(STEPS - (STEPS - self.shortest) * i // (self.batch - 1) for i in range(self.batch))
        rows = {"packed": packed, REPACKED: padded + packed}.get(self.layout, padded)
        return 2 * rows * WIDTH * ELEMENT_BYTES


def cases(*layouts: str) -> list[Case]:
    return [Case(*values) for values in product(BATCHES, PADDINGS, layouts)]


def measure_ours(tool: Path) -> Iterator[Row]:
    ours = cases(*LAYOUTS, REPACKED)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        print(*(case.line() for case in ours), sep="\n", file=file, flush=True)
        command = [str(tool.resolve()), "bench", "--cases", file.name, "--type", "f16", "--csv"]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    for case, row in zip(ours, csv.DictReader(output.splitlines()), strict=True):
        yield "arm_like", case.name, float(row["us"]), case.tensor_bytes() + int(row["workspace_bytes"])


def measure_cudnn() -> Iterator[Row]:
    import cudnn
    import torch

    for case in cases(*LAYOUTS):
        results = []
        before = torch.cuda.memory_allocated()
        # cudnn.py allocates padded tensors for every layout.
        excess = Case(case.batch, case.padding, "time-major").tensor_bytes() - case.tensor_bytes()
        for _, run in cudnn.lstm(cudnn.parse(case.line().split()), torch.half):
            memory = torch.cuda.memory_allocated() - before - excess
            try:
                results.append((min(cudnn.measure(run)), memory))
            except RuntimeError:
                continue  # The algorithm does not take this case.
            finally:
                del run
        yield "cuDNN", case.name, *min(results)


def report(times: Path, plot: Path) -> None:
    from matplotlib import pyplot

    rows = {(row["library"], row["name"]): row for row in csv.DictReader(times.read_text("utf-8").splitlines())}
    columns = [("arm_like", layout) for layout in (*LAYOUTS, REPACKED)] + [("cuDNN", layout) for layout in LAYOUTS]
    titles = [layout if library == "arm_like" else f"cuDNN {layout}" for library, layout in columns]

    def value(column: tuple[str, str], batch: int, padding: int, key: str) -> float:
        return float(rows[column[0], Case(batch, padding, column[1]).name][key])

    for key, scale, digits in ("us", 1, 0), ("bytes", 1e6, 1):
        print("| Batch | Padding |", " | ".join(titles), "|\n" + "| ---: " * (2 + len(titles)) + "|")
        for batch, padding in product(BATCHES, PADDINGS):
            cells = (f"{value(column, batch, padding, key) / scale:.{digits}f}" for column in columns)
            print(f"| {batch} | {padding}% |", " | ".join(cells), "|")
        print()

    figure, axes = pyplot.subplots(2, len(BATCHES), figsize=(10, 6), sharex=True, layout="constrained")
    measures = ("us", 1, "Time (µs)"), ("bytes", 1e6, "Memory (MB)")
    for panels, (key, scale, label) in zip(axes, measures, strict=True):
        for panel, batch in zip(panels, BATCHES, strict=True):
            for column, title in zip(columns, titles, strict=True):
                index = (*LAYOUTS, REPACKED).index(column[1])
                style = "osD^"[index] + ("-" if column[0] == "arm_like" else "--")
                heights = [value(column, batch, padding, key) / scale for padding in PADDINGS]
                panel.plot(PADDINGS, heights, style, color=f"C{index}", label=title, fillstyle="none")
            panel.set(title=f"Batch {batch}", ylim=(0, 1.05 * panel.get_ylim()[1]), xticks=PADDINGS)
        panels[0].set_ylabel(label)
    figure.supxlabel("Padding (%)", fontsize="medium")
    figure.legend(*axes[0][0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(plot, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("measure").add_argument("tool", type=Path)
    reporting = commands.add_parser("report")
    reporting.add_argument("times", type=Path)
    reporting.add_argument("plot", type=Path)
    args = parser.parse_args()
    if args.command == "report":
        report(args.times, args.plot)
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(("library", "name", "us", "bytes"))
    writer.writerows(measure_ours(args.tool))
    writer.writerows(measure_cudnn())


if __name__ == "__main__":
    main()
