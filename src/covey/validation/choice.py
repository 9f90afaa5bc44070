"""How many clusters a table has, if any."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Literal

import numpy as np

from covey import progress
from covey.compute.pool import single_threaded_blas
from covey.compute.rows import Array
from covey.decomposition import PCA
from covey.errors import InputError, RowsError
from covey.estimator import as_generator, require_count
from covey.summary import LabelledTable, Summarised, Summary
from covey.text import counted
from covey.validation.bootstrap import STABLE, bootstrap
from covey.validation.clusterers import Clusterer, as_clusterer, partitions, quick_kmeans
from covey.validation.columns import category_numbers, comparable
from covey.validation.dispersion import sum_of_squares
from covey.validation.groups import natural_groups
from covey.validation.inputs import count_distinct, rows_to_judge
from covey.validation.references import against_shuffled, are_related, famd_weights, owners_of, without_groups
from covey.validation.sampling import SCORED_ROWS, SEARCHED_ROWS, sample_rows, working_on_sample
from covey.validation.silhouette import silhouette_score

Verdict = Literal["groups", "continuum", "none"]

_N_REFERENCES, _N_RESAMPLES = 10, 15
_USEFUL_COUNTS = range(3, 7)  # two slices say only "high" and "low", and more than six are hard to act on
_STANDING_OUT = 1.25  # times the best silhouette of the tables without groups
_SMALLEST_SHARE, _SMALLEST_SIZE = 0.05, 3


@dataclass(frozen=True, repr=False, eq=False)
class ChoiceOfK(Summarised):
    """The verdict on a table, and the curves beside it. `choose_k` returns it.

    Attributes
    ----------
    verdict : "groups"; "continuum", which has no groups but stable slices; or "none"
    n_clusters : the number of natural groups, or 1 if there are no groups
    n_segments : how many to use: `n_clusters`, or without groups the best number of slices
    n_rows : how many rows were scored; of a long table, a sample
    ks : the numbers of clusters that were scored
    silhouettes, explained : for each, the mean silhouette, and the share of the variation between the clusters
    reference_silhouettes, reference_explained : the same for each of some tables without groups
    jaccard : for each, the bootstrap stability of the least stable cluster
    """

    verdict: Verdict
    n_clusters: int
    n_segments: int
    n_rows: int
    ks: Annotated[Array, "counts"]
    silhouettes: Annotated[Array, "counts"]
    explained: Annotated[Array, "counts"]
    jaccard: Annotated[Array, "counts"]
    reference_silhouettes: Annotated[Array, "references", "counts"]
    reference_explained: Annotated[Array, "references", "counts"]

    @property
    def has_groups(self) -> bool:
        """Whether the verdict is "groups"."""
        return self.verdict == "groups"

    def stands_out(self, count: int) -> bool:
        """Whether the silhouette of `count` clusters beats that of every table without groups by a quarter."""
        return bool(_stands_out(self.silhouettes, self.reference_silhouettes)[self.ks == count].any())

    def runner_up(self) -> int | None:
        """The number other than `n_segments` with the highest silhouette, among the stable ones if there are any."""
        others = np.flatnonzero(self.ks != self.n_segments)
        best = max(others, key=lambda at: (self.jaccard[at] >= STABLE, self.silhouettes[at]), default=None)
        return None if best is None else int(self.ks[best])

    def summary(self) -> Summary:
        """The verdict as a headline, and the table "scores" with a line for each of `ks`."""
        headline = {
            "groups": f"{self.n_clusters} natural groups: the rows thin out between every two of them.",
            "continuum": f"No groups: the rows form a continuum, which {self.n_segments} stable slices describe best.",
            "none": "No groups, and no k stands out: the columns are unrelated, or no set of slices is stable.",
        }[self.verdict]
        columns = {
            "silhouette": self.silhouettes,
            "without groups": self.reference_silhouettes.max(axis=0),
            "explained": self.explained,
            "lowest Jaccard": self.jaccard,
        }
        title, values = f"Scores on {counted(self.n_rows, 'row')}", np.column_stack(list(columns.values()))
        table = LabelledTable(title, [str(k) for k in self.ks], list(columns), values, dict.fromkeys(columns, ".2f"))
        return Summary(headline, {"scores": table})


def choose_k(X: Any, clusterer: Any = None, *, max_clusters: int = 10, random_state: Any = 0) -> ChoiceOfK:
    """Test whether the rows form natural groups, and count them; otherwise find the best number of slices.

    Groups are natural if the rows thin out between them. That search has its own ways to look at the rows, so the
    clusterer decides only the curves and the slices.

    Parameters
    ----------
    X : numbers, scaled as they are to be clustered, and perhaps 0/1 indicators. A long table is sampled.
    clusterer : an estimator with `n_clusters` or `n_components`, or a function of the rows and that number
        By default k-means.
    max_clusters : int
        The curves go this far, or to one more than the number of natural groups.
    random_state : int, numpy.random.Generator or None
        It also seeds an estimator that has no seed.

    Returns
    -------
    ChoiceOfK
    """
    generator, most = as_generator(random_state), require_count("max_clusters", max_clusters, 2)
    seed = int(generator.integers(2**31))
    clusterer = as_clusterer(quick_kmeans(seed) if clusterer is None else clusterer, X, seed)
    matrix = rows_to_judge(X, "choose_k")
    searched = sample_rows(matrix.shape, SEARCHED_ROWS, generator)
    matrix = matrix[searched].astype(np.float64)
    if len(matrix) < 3 or not np.ptp(matrix, axis=0).any():
        raise InputError("Choosing k needs at least 3 rows, and they must not all be the same.")
    n_groups, categories = int(natural_groups(matrix, seed).max()) + 1, category_numbers(matrix)
    scores = comparable(matrix, categories) * famd_weights(matrix == matrix.max(axis=0), categories >= 0)
    pca = PCA(1).fit(scores)
    is_structured = are_related(pca, against_shuffled(scores, owners_of(categories), pca, generator))
    counts = counts_to_try(len(matrix), most, n_groups)
    with working_on_sample(searched):
        return weigh_counts(matrix, clusterer, counts, n_groups, generator, is_structured=is_structured)


def counts_to_try(n_rows: int, most: int, n_groups: int) -> list[int]:
    return list(range(2, min(max(most, n_groups + 1), max(2, n_rows // 2)) + 1))


def weigh_counts(
    matrix: Array,
    clusterer: Clusterer,
    counts: Sequence[int],
    n_groups: int,
    generator: np.random.Generator,
    *,
    is_structured: bool,
) -> ChoiceOfK:
    """Score each of the `counts`, and reach the verdict."""
    scored, most = sample_rows(matrix.shape, SCORED_ROWS, generator), max(counts)
    if (n_distinct := count_distinct(matrix[scored], most)) < most:
        scored, n_distinct = np.arange(len(matrix)), count_distinct(matrix, most)
    rows = matrix[scored]
    with single_threaded_blas(), working_on_sample(scored):
        labelled = partitions(clusterer, rows, [count for count in counts if count <= n_distinct])
        ks, (silhouettes, explained) = np.array(list(labelled)), _scores(rows, labelled, list(labelled))
        # Groups within one column would survive in its values.
        tables = without_groups(rows, category_numbers(rows), generator, is_normal=n_groups > 1)
        references = []
        for number, table in enumerate(islice(tables, _N_REFERENCES), 1):
            with progress.stage(f"table {number} of {_N_REFERENCES} without groups"):
                references.append(_reference_scores(table, clusterer, list(labelled)))
        stabilities = bootstrap(rows, clusterer, labelled, _N_RESAMPLES, generator)

    jaccard = np.array([stability.jaccard.min() for stability in stabilities])
    smallest = np.array([stability.sizes.min() for stability in stabilities])
    is_sound = (jaccard >= STABLE) & (smallest >= max(_SMALLEST_SHARE * len(rows), _SMALLEST_SIZE))
    reference_silhouettes, reference_explained = np.stack(references, axis=1)
    stands_out = _stands_out(silhouettes, reference_silhouettes)
    is_sound &= (ks <= _USEFUL_COUNTS[-1]) | stands_out
    # Of scores that differ only by rounding, the fewest clusters win.
    merits = np.where(
        is_sound, 2 + 2 * (np.isin(ks, _USEFUL_COUNTS) | stands_out) + silhouettes, jaccard - ks / 10
    ).round(6)
    verdict: Verdict = "groups" if n_groups > 1 else "continuum" if is_structured and is_sound.any() else "none"
    n_segments = n_groups if n_groups > 1 else int(ks[merits.argmax()])
    return ChoiceOfK(
        verdict,
        n_groups,
        n_segments,
        len(rows),
        ks,
        silhouettes,
        explained,
        jaccard,
        reference_silhouettes,
        reference_explained,
    )


def _stands_out(silhouettes: Array, references: Array) -> Array:
    return silhouettes > _STANDING_OUT * references.max(axis=0).clip(0.01)


def _reference_scores(table: Array, clusterer: Clusterer, counts: list[int]) -> Array:
    try:
        labelled = partitions(clusterer, table, counts)
    except RowsError as error:  # a made-up row can be constant, for one, and so have no correlation
        return _reference_scores(np.delete(table, error.rows, axis=0), clusterer, counts)
    return _scores(table, labelled, counts)


def _scores(rows: Array, labelled: dict[int, Array], counts: list[int]) -> Array:
    """Silhouettes, and explained shares. A count that the rows do not allow scores as the last that they do."""
    total, scores = sum_of_squares(rows, np.zeros(len(rows))) or 1, [(0.0, 0.0)]
    for count in counts:
        clusters = np.unique(labelled.get(count, 0), return_inverse=True)[1]
        is_split = clusters.any()
        scores.append(
            (silhouette_score(rows, clusters), 1 - sum_of_squares(rows, clusters) / total) if is_split else scores[-1]
        )
    return np.transpose(scores[1:])
