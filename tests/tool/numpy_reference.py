"""What several tests compare with."""

import itertools

import numpy as np


def convolve(x, w, stride, pad, pad_end, dilation, groups):
    """Channels first, in F64."""
    x = np.pad(x.astype(float), [(0, 0), (0, 0), *zip(pad, pad_end, strict=True)])
    axes = list(zip(x.shape[2:], w.shape[2:], stride, dilation, strict=True))
    size = [(n - d * (k - 1) - 1) // s + 1 for n, k, s, d in axes]
    y = 0
    for tap in itertools.product(*map(range, w.shape[2:])):
        under = [slice(t * d, t * d + (n - 1) * s + 1, s) for t, n, (_, _, s, d) in zip(tap, size, axes, strict=True)]
        inputs = x[(..., *under)].reshape(len(x), groups, -1, *size)
        y = y + np.einsum("ngc...,gfc->ngf...", inputs, w[(..., *tap)].reshape(groups, -1, w.shape[1]).astype(float))
    return y.reshape(len(x), -1, *size)
