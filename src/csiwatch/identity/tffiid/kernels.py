"""What lies between inference's matrix products, each in one pass over float32 arrays."""

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.compiled import kernel

_ZERO, _ONE = np.float32(0), np.float32(1)
_NORM_EPSILON = np.float32(1e-5)


@kernel(vectorised=True, inline=True)
def _decay(x: np.float32) -> np.float32:
    """exp(x) for x <= 0, to 1e-5. Unlike the library's, it runs on whole vectors."""
    y = max(x, np.float32(-20)) * np.float32(1 / 64)
    y = _ONE + y * (
        _ONE + y * (np.float32(1 / 2) + y * (np.float32(1 / 6) + y * np.float32(1 / 24)))
    )
    for _ in range(6):
        y *= y
    return y


@kernel(vectorised=True)
def softmax_columns(scores: Floats) -> None:
    """In place, over the middle axis of `[group, choice, column]`."""
    groups, choices, columns = scores.shape
    highest, total = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for group in range(groups):
        block = scores[group]
        for j in range(columns):
            highest[j], total[j] = block[0, j], _ZERO
        for i in range(choices):
            for j in range(columns):
                highest[j] = block[i, j] if block[i, j] > highest[j] else highest[j]
        for i in range(choices):
            for j in range(columns):
                block[i, j] = _decay(block[i, j] - highest[j])
                total[j] += block[i, j]
        for j in range(columns):
            total[j] = _ONE / total[j]
        for i in range(choices):
            for j in range(columns):
                block[i, j] *= total[j]


@kernel(vectorised=True)
def rectified_dot(rows: Floats, biases: Floats, weights: Floats, out: Floats) -> None:
    """`out = relu(rows + biases) @ weights`"""
    for i in range(len(rows)):
        total = _ZERO
        for j in range(len(weights)):
            total += max(rows[i, j] + biases[j], _ZERO) * weights[j]
        out[i] = total


@kernel(vectorised=True)
def rectify(scales: Floats, biases: Floats) -> None:
    """In place, `relu(scales[scale, position, width] + biases[scale, width])`."""
    for scale in range(len(scales)):
        for i in range(scales.shape[1]):
            for j in range(scales.shape[2]):
                scales[scale, i, j] = max(scales[scale, i, j] + biases[scale, j], _ZERO)


@kernel(vectorised=True)
def add_and_normalise(x: Floats, terms: Floats, shares: Floats, affine: Floats) -> None:
    """In place: add `terms[term, position]` by `shares`, then layer normalisation."""
    width = x.shape[1]
    for i in range(len(x)):
        for term in range(len(terms)):
            share = shares[term, i]
            for j in range(width):
                x[i, j] += share * terms[term, i, j]
        total = squares = _ZERO
        for j in range(width):
            total += x[i, j]
        mean = total / np.float32(width)
        for j in range(width):
            squares += (x[i, j] - mean) * (x[i, j] - mean)
        scale = _ONE / np.sqrt(squares / np.float32(width) + _NORM_EPSILON)
        for j in range(width):
            x[i, j] = (x[i, j] - mean) * scale * affine[0, j] + affine[1, j]
