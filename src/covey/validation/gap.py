"""Tibshirani, Walther and Hastie's gap statistic, with the defaults of R's `cluster::clusGap`."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from covey import progress
from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import as_generator, require_count
from covey.summary import LabelledTable, Summary
from covey.text import counted
from covey.validation.clusterers import as_clusterer, partitions
from covey.validation.dispersion import finite_matrix, sum_of_squares
from covey.validation.silhouette import sum_of_distances


@dataclass(frozen=True, repr=False, eq=False)
class GapStatistic:
    """Entry i of each array is for i + 1 clusters. `n_clusters` is 1 if the rule finds no groups."""

    log_w: Annotated[Array, "counts"]
    reference_log_w: Annotated[Array, "references", "counts"]
    rule: Literal["firstSEmax", "Tibs2001SEmax"]

    @property
    def ks(self) -> Array:
        return np.arange(1, len(self.log_w) + 1)

    @property
    def expected_log_w(self) -> Array:
        return self.reference_log_w.mean(axis=0)

    @property
    def gap(self) -> Array:
        return self.expected_log_w - self.log_w

    @property
    def standard_errors(self) -> Array:
        return self.reference_log_w.std(axis=0, ddof=1) * math.sqrt(1 + 1 / len(self.reference_log_w))

    @property
    def n_clusters(self) -> int:
        gap, lowest = self.gap, self.gap - self.standard_errors
        if self.rule == "Tibs2001SEmax":
            return 1 + int(np.append(gap[:-1] >= lowest[1:], True).argmax())
        first_peak = np.append(gap[1:] <= gap[:-1], True).argmax()
        return 1 + int((gap >= lowest[first_peak]).argmax())

    def summary(self) -> Summary:
        """The table "gap"."""
        columns = {
            "log W": self.log_w,
            "expected": self.expected_log_w,
            "gap": self.gap,
            "standard error": self.standard_errors,
        }
        rows, values = [str(k) for k in self.ks], np.column_stack(list(columns.values()))
        answer = "no groups" if self.n_clusters == 1 else counted(self.n_clusters, "cluster")
        return Summary(
            f"The gap statistic points to {answer}, by the rule {self.rule}.",
            {"gap": LabelledTable("Gap", rows, list(columns), values, dict.fromkeys(columns, ".4f"))},
            ["That is the largest number that was tried; there may be more."] * (self.n_clusters == len(rows) > 1),
        )

    def __repr__(self) -> str:
        return repr(self.summary())


def gap_statistic(
    X: Any,
    clusterer: Any = None,
    *,
    max_clusters: int = 10,
    n_references: int = 100,
    power: int = 1,
    rule: Literal["firstSEmax", "Tibs2001SEmax"] = "firstSEmax",
    random_state: Any = 0,
) -> GapStatistic:
    """Compare how tight the clusters are with those of rows spread evenly over a box along the principal axes.

    Parameters
    ----------
    X : numbers, scaled as they are to be clustered
    clusterer : an estimator with `n_clusters` or `n_components`, or a function of the rows and that number
        By default k-means with 10 starts.
    max_clusters, n_references : int
    power : 1 or 2
        Of the distances in W. 1 is R's default; 2 is the paper's, and takes time linear in the rows.
    rule : "firstSEmax" or "Tibs2001SEmax"
        The fewest clusters within a standard error of the first peak, as in R; or of the next number, as in the paper.
    random_state : int, numpy.random.Generator or None
    """
    if power not in (1, 2) or rule not in ("firstSEmax", "Tibs2001SEmax"):
        raise InputError(f"power must be 1 or 2 and rule 'firstSEmax' or 'Tibs2001SEmax', not {power!r} and {rule!r}.")
    if require_count("n_references", n_references) < 2:
        raise InputError("A standard error needs n_references to be 2 or more.")
    generator = as_generator(random_state)
    clusterer, matrix = as_clusterer(clusterer, X, int(generator.integers(2**31))), finite_matrix(X)
    # With a cluster for each distinct row, W is 0.
    most = min(require_count("max_clusters", max_clusters), len(np.unique(matrix, axis=0)) - 1)
    if most < 1:
        raise InputError("All the rows are the same.")

    def log_w(rows: Array) -> Array:
        return np.log([_w(rows, labels, power) for labels in partitions(clusterer, rows, range(1, most + 1)).values()])

    observed, mean = log_w(matrix), matrix.mean(axis=0)
    axes = np.linalg.svd(matrix - mean, full_matrices=False)[2]
    scores, references = (matrix - mean) @ axes.T, []
    for number in range(n_references):
        with progress.stage(f"reference {number + 1} of {n_references}"):
            references.append(
                log_w(generator.uniform(scores.min(axis=0), scores.max(axis=0), scores.shape) @ axes + mean)
            )
    return GapStatistic(observed, np.array(references), rule)


def _w(rows: Array, labels: Array, power: int) -> float:
    """R's W: half the sum, over clusters, of the pairs' distances divided by the cluster's size."""
    clusters = np.unique(labels, return_inverse=True)[1]
    if power == 2:
        return sum_of_squares(rows, clusters) / 2
    return sum(sum_of_distances(rows[clusters == c]) / size for c, size in enumerate(np.bincount(clusters))) / 2
