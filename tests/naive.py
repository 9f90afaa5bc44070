"""Slow, obvious versions of the algorithms, used as oracles."""

from fractions import Fraction
from itertools import combinations, product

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


def between_clusters(method, a, b, X, D, weights):
    """A linkage by its definition. A cluster maps each of its rows to the share that halving has left it."""
    rows, others = list(a), list(b)
    if method in ("single", "complete"):
        return (np.min if method == "single" else np.max)(D[np.ix_(rows, others)])
    if method in ("weighted", "median"):
        u, v = np.array(list(a.values())), np.array(list(b.values()))
    else:
        u, v = weights[rows] / weights[rows].sum(), weights[others] / weights[others].sum()
    if method in ("average", "weighted"):
        return u @ D[np.ix_(rows, others)] @ v
    distance = np.linalg.norm(u @ (X[rows] - X[rows[0]]) - v @ (X[others] - X[rows[0]]))
    return distance * (np.sqrt(2 / (1 / weights[rows].sum() + 1 / weights[others].sum())) if method == "ward" else 1)


def clusters_after(matrix, n_fusions):
    """Node number to cluster, as `between_clusters` takes them."""
    clusters = {row: {row: 1.0} for row in range(len(matrix) + 1)}
    for node, (a, b, _, _) in enumerate(matrix[:n_fusions], len(matrix) + 1):
        clusters[node] = {row: share / 2 for row, share in (clusters.pop(a) | clusters.pop(b)).items()}
    return clusters


def assert_fuses_closest_pairs(matrix, method, X, D, weights=None):
    weights, gaps = np.ones(len(D)) if weights is None else weights, {}
    for step, (a, b, height, count) in enumerate(matrix):
        clusters = clusters_after(matrix, step)
        pairs = list(combinations(clusters, 2))
        gaps |= {
            (i, j): between_clusters(method, clusters[i], clusters[j], X, D, weights) for i, j in set(pairs) - set(gaps)
        }
        np.testing.assert_allclose([gaps[a, b], min(map(gaps.get, pairs))], height, rtol=1e-9, atol=1e-14 * D.max())
        assert count == len(clusters[a]) + len(clusters[b])


def complete_linkage(D):
    """Among tied pairs, the one with the first rows, as in R."""
    n, matrix = len(D), []
    clusters = {row: [row] for row in range(n)}
    while len(clusters) > 1:
        pairs = combinations(sorted(clusters, key=lambda node: min(clusters[node])), 2)
        a, b = min(pairs, key=lambda pair: D[np.ix_(clusters[pair[0]], clusters[pair[1]])].max())
        matrix.append([min(a, b), max(a, b), D[np.ix_(clusters[a], clusters[b])].max(), len(clusters[a] + clusters[b])])
        clusters[n + len(matrix) - 1] = clusters.pop(a) + clusters.pop(b)
    return np.array(matrix)


def diana(D):
    """Each cluster that is split, with its diameter. Of rows that tie but for rounding, the first moves."""
    diameters, pending = {}, [list(range(len(D)))]
    while pending:
        rest, splinter = pending.pop(), []
        if (diameter := D[np.ix_(rest, rest)].max()) == 0:
            continue
        diameters[frozenset(rest)] = diameter
        while len(rest) > 1:
            gains = D[np.ix_(rest, rest)].sum(axis=1) / (len(rest) - 1)
            gains -= D[np.ix_(rest, splinter)].mean(axis=1) if splinter else 0
            if splinter and gains.max() <= 1e-12 * diameter:
                break
            splinter.append(rest.pop(np.argmax(gains >= gains.max() - 1e-12 * diameter)))
        pending += [rest, sorted(splinter)]
    return diameters


def gower(frame):
    terms = []
    for _, column in frame.items():
        values, present = column.to_numpy(), column.notna().to_numpy()
        if column.dtype.kind in "if":
            term = np.abs(values[:, None] - values) / (column.max() - column.min() or 1)
        else:
            term = values[:, None] != values
        terms.append(np.where(present[:, None] & present, term, np.nan))
    return np.nanmean(terms, axis=0)


def pcr(X, y, new_rows, scale=True):
    """Predictions with 0, 1, … components, one column each."""
    deviations = np.where(scale & (np.ptp(X, axis=0) > 0), X.std(axis=0), 1)
    left, values, right = np.linalg.svd((X - X.mean(axis=0)) / deviations, full_matrices=False)
    slopes = np.where(values > 1e-10 * values[0], left.T @ (y - y.mean()) / np.maximum(values, 1e-300), 0)
    steps = (new_rows - X.mean(axis=0)) / deviations @ right.T * slopes
    return y.mean() + np.column_stack([np.zeros(len(new_rows)), steps]).cumsum(axis=1)


def ca(counts):
    """Eigenvalues, and the principal coordinates of the rows and of the columns."""
    shares = counts / counts.sum()
    rows, columns = shares.sum(axis=1), shares.sum(axis=0)
    expected = np.outer(rows, columns)
    left, values, right = np.linalg.svd((shares - expected) / np.sqrt(expected), full_matrices=False)
    kept = values > 1e-9
    points = (left * values / np.sqrt(rows)[:, None], right.T * values / np.sqrt(columns)[:, None])
    return values[kept] ** 2, points[0][:, kept], points[1][:, kept]


def binary_states(n_units):
    return np.array(list(product([0.0, 1.0], repeat=n_units)))


def rbm_free_energy(rbm, X):
    """Summed over every hidden state, from the public attributes."""
    visible, hidden = (np.asarray(X, float) - rbm.mean_) / rbm.scale_, binary_states(len(rbm.components_))
    if rbm.variance_ is None:
        own, inputs = -visible @ rbm.intercept_visible_, visible
    else:
        own, inputs = (
            ((visible - rbm.intercept_visible_) ** 2 / (2 * rbm.variance_)).sum(axis=1),
            visible / rbm.variance_,
        )
    energies = own[:, None] - (inputs @ rbm.components_.T + rbm.intercept_hidden_) @ hidden.T
    return -np.logaddexp.reduce(-energies, axis=1)


def rbm_log_partition(rbm):
    """Summed over every visible state; or, with Gaussian units, integrated for every hidden one."""
    if rbm.variance_ is None:
        return np.logaddexp.reduce(-rbm_free_energy(rbm, binary_states(rbm.n_features_in_)))
    hidden, bias, variance = binary_states(len(rbm.components_)), rbm.intercept_visible_, rbm.variance_
    squares = ((bias + hidden @ rbm.components_) ** 2 - bias**2) / (2 * variance)
    volume = np.log(2 * np.pi * variance).sum() / 2
    return np.logaddexp.reduce(hidden @ rbm.intercept_hidden_ + squares.sum(axis=1)) + volume
