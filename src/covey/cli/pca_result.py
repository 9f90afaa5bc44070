"""What `covey pca` fits, writes and prints."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from covey.cli.output import named_scores, place_supplementary, print_json, print_summary
from covey.decomposition import PCA
from covey.decomposition.rotation import Varimax
from covey.errors import InputError
from covey.summary import Summary
from covey.tables.selection import Selection, select_numbers
from covey.tables.square import read_square
from covey.text import distinct

_ATTRIBUTES = (
    "mean",
    "scale",
    "explained_variance",
    "explained_variance_ratio",
    "components",
    "column_correlations",
    "column_contributions",
    "column_cos2",
    "constant_columns",
    "collinear_columns",
)


def of_rows_in(
    model: PCA, frame: pl.DataFrame, use: Sequence[str], ignore: Sequence[str], weights: str | None, drop_missing: bool
) -> Selection:
    """Fit `model`, and return what it was fitted on."""
    chosen = select_numbers(
        frame,
        use=use,
        ignore=ignore,
        weights=weights,
        drop_missing=drop_missing,
        keep_missing=model.missing == "impute",
        filler="--impute to fill them in",
    )
    if chosen.cells.width == chosen.cells.height > 2 and not use:
        cells = chosen.cells.to_numpy()
        if np.array_equal(cells, cells.T) and (cells.diagonal() > 0).all():
            raise InputError(
                "The table is square and symmetric; pass --covariance, or if it holds rows, name each --column."
            )
    model.fit(chosen.cells, sample_weight=chosen.weights)
    return chosen


def of_matrix(
    model: PCA, frame: pl.DataFrame, use: Sequence[str], ignore: Sequence[str], n_rows: int | None
) -> tuple[PCA, Selection]:
    matrix, names = read_square(frame, use, ignore, are_covariances=True)
    cells = pl.DataFrame(matrix, distinct(names), orient="row")
    fitted = PCA.from_covariance(cells, model.n_components, n_samples=n_rows, scale=model.scale)
    return fitted, Selection(frame, cells, None, np.arange(len(names)), [])


@dataclasses.dataclass(frozen=True)
class PcaResult:
    model: PCA
    chosen: Selection
    has_rows: bool
    rotated: Varimax | None
    supplementary: Sequence[str]

    @cached_property
    def extra(self) -> Summary:
        return place_supplementary(self.model, self.chosen.cells, self.chosen, self.supplementary)

    def table(self, *, with_distances: bool) -> pl.DataFrame:
        model, cells = self.model, self.chosen.cells
        results = named_scores(model.transform(cells))
        if self.rotated:
            results |= named_scores(self.rotated.transform(cells), "RC")
        if with_distances:
            results |= {
                "score_distance": model.score_distances(cells),
                "residual_distance": model.residual_distances(cells),
            }
        return self.chosen.table_with(results)

    def print(self, *, as_json: bool) -> None:
        model, summary = self.model, self.model.summary(self.chosen.cells if self.has_rows else None)
        extra = self.extra.tables
        if as_json:
            print_json(self.chosen, summary, model, _ATTRIBUTES, **self._more(), supplementary=extra)
            return
        rotated = self.rotated.summary().tables if self.rotated else {}
        summary.tables.update({table.title: table for table in (*rotated.values(), *extra.values())})
        print_summary(self.chosen, summary)

    def _more(self) -> dict[str, Any]:
        model, rotated = self.model, self.rotated
        chance = model.quick_parallel_analysis()
        return {
            **({} if self.has_rows else {"rows": model.n_samples_, "mean": None}),
            "reconstruction_error": getattr(model, "reconstruction_error_", None),
            "compression_ratio": getattr(model, "compression_ratio_", None),
            "parallel_analysis": chance and dataclasses.asdict(chance),
            "varimax": rotated and {name: getattr(rotated, name) for name in ("loadings", "rotation", "variances")},
        }
