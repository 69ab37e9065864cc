#!/usr/bin/env python3
"""Print the network table of docs/performance.md and draw its plot, from `arm_like bench --csv` and networks.py."""

from conv_report import compare, draw


def main() -> None:
    ours, theirs, plot = compare(__doc__)
    ratios = {key: theirs[key] / float(row["us"]) for key, row in ours.items()}
    print("| Network | arm_like, µs | PyTorch, µs | Speed-up |\n| --- | ---: | ---: | ---: |")
    for key, ratio in ratios.items():
        print(f"| `{key[0]}` | {float(ours[key]['us']):.0f} | {theirs[key]:.0f} | {ratio:.2f} |")
    draw(ratios, "PyTorch", plot)


if __name__ == "__main__":
    main()
