"""Tibshirani, Walther and Hastie's gap statistic, with the defaults of R's `cluster::clusGap`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Literal, get_args

import numpy as np
from sklearn.utils import gen_batches

from covey import progress
from covey.compute.rows import Array
from covey.decomposition import PCA
from covey.errors import InputError, TooFewRowsError
from covey.estimator import as_generator, require_choice, require_count
from covey.summary import LabelledTable, Summarised, Summary
from covey.text import counted
from covey.validation.clusterers import as_clusterer, partitions
from covey.validation.dispersion import sum_of_squares
from covey.validation.inputs import count_distinct, distinct_labels, rows_to_judge
from covey.validation.silhouette import sum_of_distances

Rule = Literal["firstSEmax", "Tibs2001SEmax"]

_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True, repr=False, eq=False)
class GapStatistic(Summarised):
    """The gap at each number of clusters, and the number that it points to. `gap_statistic` returns it.

    Attributes
    ----------
    log_w : the logarithm of the dispersion W within the clusters, for each of `ks`
    reference_log_w : references × `ks`: the same for the rows that were spread evenly
    rule : by which `n_clusters` is chosen
    """

    log_w: Annotated[Array, "counts"]
    reference_log_w: Annotated[Array, "references", "counts"]
    rule: Rule

    @property
    def ks(self) -> Array:
        """The numbers of clusters that were tried, from 1."""
        return np.arange(1, len(self.log_w) + 1)

    @property
    def expected_log_w(self) -> Array:
        """The mean of log W over the references."""
        return self.reference_log_w.mean(axis=0)

    @property
    def gap(self) -> Array:
        """`expected_log_w` less `log_w`."""
        return self.expected_log_w - self.log_w

    @property
    def standard_errors(self) -> Array:
        """Of the gap: the standard deviation of log W over the B references, times √(1 + 1/B)."""
        return self.reference_log_w.std(axis=0, ddof=1) * math.sqrt(1 + 1 / len(self.reference_log_w))

    @property
    def n_clusters(self) -> int:
        """The number that the rule chooses; 1 if it finds no groups."""
        gap, lowest = self.gap, self.gap - self.standard_errors
        if self.rule == "Tibs2001SEmax":
            return 1 + int(np.append(gap[:-1] >= lowest[1:], True).argmax())
        first_peak = np.append(gap[1:] <= gap[:-1], True).argmax()
        return 1 + int((gap >= lowest[first_peak]).argmax())

    def summary(self) -> Summary:
        """The choice as a headline, and the table "gap" with a line for each of `ks`."""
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


def gap_statistic(
    X: Any,
    clusterer: Any = None,
    *,
    max_clusters: int = 10,
    n_references: int = 100,
    power: int = 1,
    rule: Rule = "firstSEmax",
    random_state: Any = 0,
) -> GapStatistic:
    """Compare how tight the clusters are with those of rows spread evenly over a box along the principal axes.

    Parameters
    ----------
    X : numbers, scaled as they are to be clustered
    clusterer : an estimator with `n_clusters` or `n_components`, or a function of the rows and that number
        By default k-means with 10 starts.
    max_clusters : int
        The most to try. The table must have more distinct rows than a number that is tried.
    n_references : int
        How many tables to draw from the box.
    power : 1 or 2
        Of the distances in W. 1 is R's default; 2 is the paper's, and takes time linear in the rows.
    rule : "firstSEmax" or "Tibs2001SEmax"
        The fewest clusters within a standard error of the first peak, as in R; or of the next number, as in the paper.
    random_state : int, numpy.random.Generator or None
        It also seeds an estimator that has no seed.

    Returns
    -------
    GapStatistic
    """
    if power not in (1, 2):
        raise InputError(f"power must be 1 or 2, not {power!r}.")
    require_choice("rule", rule, get_args(Rule))
    most, n_references = require_count("max_clusters", max_clusters, 2), require_count("n_references", n_references, 2)
    generator = as_generator(random_state)
    clusterer, matrix = as_clusterer(clusterer, X, int(generator.integers(2**31))), rows_to_judge(X, "gap_statistic")
    # With a cluster for each distinct row, W is 0.
    if (n_distinct := count_distinct(matrix, most + 1)) < 3:
        found = "all the rows are the same" if n_distinct == 1 else "there are only 2 distinct rows"
        raise TooFewRowsError(f"The gap statistic cannot compare numbers of clusters: {found}.")

    def log_w(rows: Array) -> Array:
        labelled = partitions(clusterer, rows, range(1, n_distinct))
        return np.log([_w(rows, labels, power) for labels in labelled.values()])

    observed, references = log_w(matrix), []
    for number, rows in enumerate(islice(_evenly_in_box(matrix, generator), n_references), 1):
        with progress.stage(f"reference {number} of {n_references}"):
            references.append(log_w(rows))
    return GapStatistic(observed, np.array(references), rule)


def _evenly_in_box(matrix: Array, generator: np.random.Generator) -> Iterator[Array]:
    """Endless tables of its shape. A piece at a time, so that Ctrl-C gets through."""
    pca = PCA().set_output(transform="default").fit(matrix)
    pieces = list(gen_batches(len(matrix), max(1, _CELLS_AT_ONCE // matrix.shape[1])))
    ends = [(scores.min(axis=0), scores.max(axis=0)) for scores in (pca.transform(matrix[piece]) for piece in pieces)]
    low, high = np.min(ends, axis=(0, 1)), np.max(ends, axis=(0, 1))
    while True:
        rows = np.empty(matrix.shape)
        for piece in pieces:
            rows[piece] = generator.uniform(low, high, (len(rows[piece]), len(low))) @ pca.components_ + pca.mean_
        yield rows


def _w(rows: Array, labels: Array, power: int) -> float:
    """R's W: half the sum, over clusters, of the pairs' distances divided by the cluster's size."""
    _, clusters, sizes = distinct_labels(labels)
    if power == 2:
        return sum_of_squares(rows, clusters) / 2
    return sum(sum_of_distances(rows[clusters == c]) / size for c, size in enumerate(sizes)) / 2
