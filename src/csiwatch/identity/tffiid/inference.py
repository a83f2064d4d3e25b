"""A trained network's first layer, which is all that a site runs, without PyTorch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csiwatch.arrays import Floats
from csiwatch.identity.tffiid.kernels import (
    add_and_normalise,
    rectified_dot,
    rectify,
    softmax_columns,
)
from csiwatch.identity.tffiid.settings import Settings

_CACHED_WEIGHTS = 2**16  # heads are taken in groups that fit the processor's cache


@dataclass(frozen=True)
class Dense:
    """A linear layer, `[input, output]` and `[output]`."""

    weights: Floats
    biases: Floats

    def __call__(self, x: Floats) -> Floats:
        y: Floats = x @ self.weights
        y += self.biases
        return y


@dataclass(frozen=True)
class FoldedNetwork:
    settings: Settings
    embed: Dense
    """With the inputs' standardisation, and the range encoding as a bias for each position."""
    attend: Dense
    """Queries, already scaled, keys and values."""
    mix_heads: Dense
    convolve: Dense
    """With batch normalisation. The branches' taps follow each other along the input axis."""
    score_hidden: Dense
    score: Floats
    norms: Floats
    """`[sub-layer, gain or bias, width]`"""

    def encode(self, tokens: Floats) -> Floats:
        """`[token, width]` of one window, after the first MCAT layer."""
        x, whole = self.embed(tokens), np.ones((1, len(tokens)), np.float32)
        add_and_normalise(x, self._attention(x), whole, self.norms[0])
        add_and_normalise(x, *self._scales(x), self.norms[1])
        return x

    def _attention(self, x: Floats) -> Floats:
        """`[1, position, width]`"""
        parts = self.attend(x).T.copy().reshape(3, self.settings.heads, -1, len(x))
        attended, step = np.empty_like(parts[0]), max(_CACHED_WEIGHTS // len(x) ** 2, 1)
        for head in range(0, len(attended), step):
            queries, keys, values = parts[:, head : head + step]
            weights = keys.mT @ queries
            softmax_columns(weights)
            attended[head : head + step] = values @ weights
        return self.mix_heads(attended.reshape(-1, len(x)).T)[None]

    def _scales(self, x: Floats) -> tuple[Floats, Floats]:
        """The convolutions, `[scale, position, width]`, and their shares, `[scale, position]`."""
        (length, width), kernels = x.shape, self.settings.kernels
        scales = np.empty((len(kernels), length, width), np.float32)
        shares = np.empty((1, len(kernels), length), np.float32)
        if not kernels:
            return scales, shares[0]
        reach, first = max(kernels) // 2, 0
        padded = np.zeros((length + 2 * reach, width), np.float32)
        padded[reach : reach + length] = x
        taps = np.ndarray(
            (length, max(kernels) * width), np.float32, padded, 0, padded.strides
        ).copy()
        for size, scale in zip(kernels, scales, strict=True):
            start, span = (reach - size // 2) * width, size * width
            weights = self.convolve.weights[first : first + span]
            np.matmul(taps[:, start : start + span], weights, out=scale)
            first += span
        rectify(scales, self.convolve.biases)
        hidden = scales.reshape(-1, width) @ self.score_hidden.weights
        rectified_dot(hidden, self.score_hidden.biases, self.score, shares.ravel())
        softmax_columns(shares)
        return scales, shares[0]
