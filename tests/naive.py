"""Slow, obvious versions of the algorithms, used as oracles."""

from fractions import Fraction

import numpy as np


def squared_distances(X, points):
    return np.square(np.asarray(X, float)[:, None] - np.asarray(points, float)).sum(axis=2)


def exact_mean(X, weights):
    total = sum(map(Fraction, weights))
    columns = np.asarray(X, float).T
    return [float(sum(Fraction(w) * Fraction(x) for w, x in zip(weights, c, strict=True)) / total) for c in columns]


def lloyd(X, centres, weights=None, max_steps=300):
    """Labels and centres. An empty cluster takes the row that is farthest from its centre."""
    weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    centres = np.array(centres, X.dtype)

    def assign():
        return squared_distances(X, centres).argmin(axis=1)

    def empty_clusters():
        return np.flatnonzero(np.bincount(labels, weights, len(centres)) == 0)

    def refill():
        while len(empty := empty_clusters()):
            own = squared_distances(X, centres)[range(len(X)), labels] * (weights > 0)
            first_copies = {}
            for row in sorted(np.flatnonzero(own), key=lambda row: (-own[row], *X[row])):
                first_copies.setdefault(tuple(X[row]), row)
            for cluster, row in zip(empty, first_copies.values(), strict=False):
                labels[row], centres[cluster] = cluster, X[row]

    labels = assign()
    for _ in range(max_steps):
        refill()
        centres[:] = [exact_mean(X[labels == c], weights[labels == c]) for c in range(len(centres))]
        before, labels = labels, assign()
        if (before == labels)[weights > 0].all():
            break
    while len(empty_clusters()):
        refill()
        labels = assign()
    return labels, centres


def pca(X, scale=False):
    """Variances and axes, from the SVD."""
    centred = X - X.mean(axis=0)
    _, singular_values, axes = np.linalg.svd(centred / (X.std(axis=0, ddof=1) if scale else 1), full_matrices=False)
    count = min(len(X) - 1, X.shape[1])
    return singular_values[:count] ** 2 / (len(X) - 1), axes[:count]


def with_signs_of(ours, theirs):
    """`theirs`, with each row flipped to point the way of `ours`."""
    theirs = np.asarray(theirs)
    return theirs * np.sign((ours * theirs).sum(axis=1, keepdims=True))
