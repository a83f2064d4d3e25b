"""A trained network in NumPy and Numba: no PyTorch to load, and constants folded away."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csiwatch.arrays import TINY, Floats
from csiwatch.identity.tffiid.kernels import (
    add_and_normalise,
    rectified_dot,
    rectify,
    softmax_columns,
)
from csiwatch.identity.tffiid.preprocessing import windows
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.walks import Walk

_CACHED_WEIGHTS = 2**16  # heads are taken in groups that fit the processor's cache


@dataclass(frozen=True)
class Dense:
    """Linear layers of one shape, `[layer, input, output]` and `[layer, output]`."""

    weights: Floats
    biases: Floats

    def __call__(self, x: Floats, layer: int = 0) -> Floats:
        y: Floats = x @ self.weights[layer]
        y += self.biases[layer]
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
    """`[layer, sub-layer, gain or bias, width]`"""
    classify: Dense
    encode_first: Dense
    encode_second: Dense
    encode_third: Dense
    weigh: Dense
    fuse: Dense

    def encode(self, tokens: Floats, layers: int | None = None) -> Floats:
        """`[token, width]` of one window, after all MCAT layers or the first few."""
        x, whole = self.embed(tokens), np.ones((1, len(tokens)), np.float32)
        for layer, (first_norm, second_norm) in enumerate(self.norms[:layers]):
            add_and_normalise(x, self._attention(x, layer), whole, first_norm)
            add_and_normalise(x, *self._scales(x, layer), second_norm)
        return x

    def features(self, tokens: Floats) -> tuple[Floats, Floats]:
        """fI and fT of one window, `[token, feature]`."""
        gait = self.encode(tokens).mean(axis=0)
        identity = self.classify(gait)
        latent = self.encode_third(_relu(self.encode_second(_relu(self.encode_first(gait)))))
        joined = np.concatenate([identity, latent])
        return identity, self.fuse(joined * (1 + np.tanh(self.weigh(joined) / 2)) / 2)

    def embedding(self, walk: Walk) -> Floats:
        """The direction of fT, as a mean over the walk's windows."""
        fused = [unit(self.features(tokens)[1]) for tokens in windows(walk, self.settings)]
        return unit(np.mean(fused, axis=0))

    def _attention(self, x: Floats, layer: int) -> Floats:
        """`[1, position, width]`"""
        parts = self.attend(x, layer).T.copy().reshape(3, self.settings.heads, -1, len(x))
        attended, step = np.empty_like(parts[0]), max(_CACHED_WEIGHTS // len(x) ** 2, 1)
        for head in range(0, len(attended), step):
            queries, keys, values = parts[:, head : head + step]
            weights = keys.mT @ queries
            softmax_columns(weights)
            attended[head : head + step] = values @ weights
        return self.mix_heads(attended.reshape(-1, len(x)).T, layer)[None]

    def _scales(self, x: Floats, layer: int) -> tuple[Floats, Floats]:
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
            weights = self.convolve.weights[layer, first : first + span]
            np.matmul(taps[:, start : start + span], weights, out=scale)
            first += span
        rectify(scales, self.convolve.biases[layer])
        hidden = scales.reshape(-1, width) @ self.score_hidden.weights[layer]
        rectified_dot(hidden, self.score_hidden.biases[layer], self.score[layer], shares.ravel())
        softmax_columns(shares)
        return scales, shares[0]


def unit(vectors: Floats) -> Floats:
    vectors = vectors.astype(np.float64)  # distances of residents can be below float32's precision
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + TINY))


def _relu(x: Floats) -> Floats:
    return np.asarray(np.maximum(x, 0))
