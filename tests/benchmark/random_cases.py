#!/usr/bin/env python3
"""Print a case file of random convolution layers: random_cases.py COUNT SEED

The shapes are those that networks have, without their round numbers. Each takes 0.2 to 60 GFLOP.
"""

import argparse
import math
import random


def layer(rng: random.Random) -> str | None:
    """The flags of one layer, or None if it came out too small or too large."""
    rank = rng.choice([2, 2, 2, 3])
    widths = [16, 24, 32, 40, 48, 58, 64, 72, 96, 128, 144, 160, 192, 255, 256, 320, 384, 512, 650, 1024]
    channels = rng.choice([1, 3, 4]) if rng.random() < 0.1 else rng.choice(widths)
    filters = rng.choice([w for w in widths if w <= 4 * max(channels, 16) and 4 * w >= channels])
    kernel = rng.choice([1, 1, 3, 3, 3, 3, 5, 7] if rank == 2 else [1, 3, 3, 3, 5])
    groups = 1
    if kernel > 1 and channels > 4 and rng.random() < 0.12:
        groups = filters = channels
    stride = rng.choice([1, 1, 1, 1, 2])
    dilation = rng.choice([1] * 8 + [2, 4]) if kernel == 3 and stride == 1 else 1
    batch = rng.choice([1, 1, 1, 2, 4, 8, 13, 16, 32, 64])
    side = round(math.exp(rng.uniform(math.log(7), math.log(256 if rank == 2 else 80))))
    size = [rng.randint(4, 32)] * (rank - 2) + [side, rng.choice([side, side * 4 // 3])]

    inputs = batch * math.prod(size)
    outputs = batch * math.prod((s - 1) // stride + 1 for s in size)
    flops = 2 * outputs * filters * channels // groups * kernel**rank
    if not 2e8 <= flops * min(groups, 10) <= 6e10 or max(inputs * channels, outputs * filters) > 5e7:
        return None
    return (
        f"conv --batch {batch} --channels {channels} --size {'x'.join(map(str, size))} --filters {filters}"
        f" --groups {groups} --kernel {kernel} --stride {stride} --pad {kernel // 2 * dilation} --dilation {dilation}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("seed", type=int)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    for index in range(args.count):
        while not (flags := layer(rng)):
            pass
        print(f"random/{index:03} {flags}")


if __name__ == "__main__":
    main()
