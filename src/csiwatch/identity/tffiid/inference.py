"""A trained network in NumPy: no PyTorch to load, and everything constant is folded away."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from csiwatch.identity.signals import TINY
from csiwatch.identity.tffiid.preprocessing import windows
from csiwatch.identity.tffiid.settings import Settings
from csiwatch.identity.walks import Floats, Walk

_NORM_EPSILON = 1e-5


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
    norm_gains: Floats
    """`[layer, sub-layer, width]`"""
    norm_biases: Floats
    classify: Dense
    encode_first: Dense
    encode_second: Dense
    encode_third: Dense
    weigh: Dense
    fuse: Dense

    def features(self, tokens: Floats) -> tuple[Floats, Floats]:
        """fI and fT of one window, `[token, feature]`."""
        x = self.embed(tokens)
        for layer in range(self.settings.layers):
            x = self._normalise(x + self._attention(x, layer), layer, 0)
            x = self._normalise(
                x + self._scales(x, layer) if self.settings.kernels else x, layer, 1
            )
        gait = x.mean(axis=0)
        identity = self.classify(gait)
        latent = self.encode_third(_relu(self.encode_second(_relu(self.encode_first(gait)))))
        joined = np.concatenate([identity, latent])
        return identity, self.fuse(joined * (1 + np.tanh(self.weigh(joined) / 2)) / 2)

    def embedding(self, walk: Walk) -> Floats:
        """The direction of fT, as a mean over the walk's windows."""
        fused = [unit(self.features(tokens)[1]) for tokens in windows(walk, self.settings)]
        return unit(np.mean(fused, axis=0))

    def _attention(self, x: Floats, layer: int) -> Floats:
        parts = self.attend(x, layer).reshape(len(x), 3, self.settings.heads, -1)
        queries, keys, values = parts.transpose(1, 2, 0, 3)
        # Keys come first, since NumPy reduces over an outer axis much faster.
        weights = keys @ queries.mT
        weights -= weights.max(axis=1, keepdims=True)
        np.exp(weights, out=weights)
        attended = (values.mT @ weights) / weights.sum(axis=1, keepdims=True)
        return self.mix_heads(attended.reshape(-1, len(x)).T, layer)

    def _scales(self, x: Floats, layer: int) -> Floats:
        (length, width), kernels = x.shape, self.settings.kernels
        reach = max(kernels) // 2
        padded = np.zeros((length + 2 * reach, width), x.dtype)
        padded[reach : reach + length] = x
        taps = as_strided(padded, (length, max(kernels) * width), padded.strides).copy()
        scales, first = np.empty((len(kernels), length, width), x.dtype), 0
        for size, scale in zip(kernels, scales, strict=True):
            start, span = (reach - size // 2) * width, size * width
            weights = self.convolve.weights[layer, first : first + span]
            np.matmul(taps[:, start : start + span], weights, out=scale)
            first += span
        scales += self.convolve.biases[layer][:, None]
        hidden = _relu(self.score_hidden(_relu(scales).reshape(-1, width), layer))
        scores = (hidden @ self.score[layer]).reshape(len(kernels), length)
        shares = np.exp(scores - scores.max(axis=0))
        return np.asarray(np.einsum("sl,slw->lw", shares / shares.sum(axis=0), scales))

    def _normalise(self, x: Floats, layer: int, part: int) -> Floats:
        x = x - np.einsum("lw->l", x)[:, None] / x.shape[1]
        x /= np.sqrt(np.einsum("lw,lw->l", x, x) / x.shape[1] + _NORM_EPSILON)[:, None]
        x *= self.norm_gains[layer, part]
        x += self.norm_biases[layer, part]
        return x


@dataclass(frozen=True)
class NetworkEncoder:
    network: FoldedNetwork
    means: Floats
    """`[person, fused]`: the direction of each person's mean fT."""

    def distances(self, walk: Walk) -> Floats:
        """`[person]`: the cosine distances of equation 9."""
        return np.asarray(1 - self.means @ self.network.embedding(walk))


def unit(vectors: Floats) -> Floats:
    vectors = vectors.astype(np.float64)  # distances of residents can be below float32's precision
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + TINY))


def _relu(x: Floats) -> Floats:
    return np.maximum(x, 0, out=x)
