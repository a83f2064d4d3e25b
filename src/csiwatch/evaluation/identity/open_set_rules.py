"""From a network's outputs to a score for each person: equation 9, and its rivals of section 4.9.

Each rule learns from `[sample, feature]` and labels. It returns a function to `[sample, person]`,
higher for a likelier walker.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from csiwatch.arrays import TINY, Floats, Indices
from csiwatch.identity.openset import TAIL, fit_weibull

Scorer = Callable[[Floats], Floats]

_EVM_TAIL, _EVM_BEST = 50, 4
_EUCLIDEAN_SCALE = 200


def class_weibulls(fused: Floats, labels: Indices) -> Scorer:
    """Equation 9, as the logarithm of the inclusion probability, which falls with distance."""
    means = _unit(_means(fused, labels))
    inclusion = _largest_tails(1 - _unit(fused) @ means.T, labels)
    return lambda new: inclusion(1 - _unit(new) @ means.T)


def maximum_softmax(_logits: Floats, _labels: Indices) -> Scorer:
    return lambda new: np.asarray(softmax(new.astype(float), axis=1))


def openmax(logits: Floats, labels: Indices) -> Scorer:
    """Bendale and Boult, 2016, with alpha at the number of people."""
    means = _means(logits, labels)

    def distances(rows: Floats) -> Floats:
        euclidean = np.linalg.norm(rows[:, None] - means, axis=2)
        return np.asarray(euclidean / _EUCLIDEAN_SCALE + 1 - _unit(rows) @ _unit(means).T)

    inclusion = _largest_tails(distances(logits), labels)

    def score(new: Floats) -> Floats:
        ranks = (new.argsort(axis=1).argsort(axis=1) + 1) / len(means)
        unknown = new * ranks * -np.expm1(inclusion(distances(new)))
        revised = np.column_stack([new - unknown, unknown.sum(axis=1)])
        return np.asarray(softmax(revised, axis=1)[:, :-1])

    return score


def extreme_value_machine(fused: Floats, labels: Indices) -> Scorer:
    """Rudd and others, 2018: a Weibull for each sample, on half the way to other people's."""
    points = _unit(fused)
    margins = zip((1 - points @ points.T) / 2, labels, strict=True)
    inclusion = _weibulls([np.sort(row[labels != own])[:_EVM_TAIL] for row, own in margins])

    def score(new: Floats) -> Floats:
        each = np.exp(inclusion(1 - _unit(new) @ points.T))
        best = (np.sort(each[:, labels == label])[:, -_EVM_BEST:] for label in np.unique(labels))
        return np.column_stack([own.mean(axis=1) for own in best])

    return score


def _unit(vectors: Floats) -> Floats:
    vectors = vectors.astype(np.float64)  # distances of residents can be below float32's precision
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + TINY))


def _means(rows: Floats, labels: Indices) -> Floats:
    return np.array([rows[labels == label].mean(axis=0) for label in np.unique(labels)])


def _largest_tails(distances: Floats, labels: Indices) -> Scorer:
    return _weibulls([np.sort(row[labels == n])[-TAIL:] for n, row in enumerate(distances.T)])


def _weibulls(tails: list[Floats]) -> Scorer:
    """From distances, with a column for each tail, to the logarithm of the survival function."""
    shapes, scales = np.transpose([fit_weibull(tail) for tail in tails])
    return lambda new: -np.exp(np.minimum(shapes * np.log(np.maximum(new, TINY) / scales), 700))
