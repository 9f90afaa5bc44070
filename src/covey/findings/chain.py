"""The whole chain: roles, preparation, principal components, segments and their profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from covey import progress
from covey.compute.rows import Array
from covey.decomposition import PCA
from covey.findings import statements
from covey.findings.measures import Measure
from covey.findings.profiles import Segment, profile
from covey.findings.segmentation import Segmentation, segment
from covey.findings.statements import ColumnFacts
from covey.tables.preparation import prepare
from covey.tables.roles import column_roles

_MOST_COMPONENTS = 20
_MOST_SCORES = 5


@dataclass(frozen=True)
class Findings:
    table: pl.DataFrame
    columns: list[ColumnFacts]
    prepared: pl.DataFrame
    pca: PCA
    scores: Array  # on the first few components
    segmentation: Segmentation
    segments: list[Segment]
    measures: list[Measure]
    assessment: str
    choice: str
    cautions: list[str]
    seed: int


def find_structure(
    table: pl.DataFrame, *, n_clusters: int | None, choices: Mapping[str, Sequence[str]], seed: int
) -> Findings:
    """`choices` are the keyword arguments of `column_roles`."""
    with progress.stage("Preparing the columns"):
        roles = column_roles(table, **choices)
        prepared = prepare(table, roles)
    segmentation = segment(prepared, n_clusters, seed)
    with progress.stage("Finding the main dimensions"):
        frame = prepared.frame
        # A column's indicators add up to 1, which takes one dimension away.
        rank = sum(max(1, len(prepared.names[column.features]) - 1) for column in prepared.columns)
        pca = PCA(min(_MOST_COMPONENTS, rank, table.height - 1)).set_output(transform="default").fit(frame)
        scores = pca.transform(frame)[:, :_MOST_SCORES].copy()
    with progress.stage("Describing the segments"):
        segments, measures = profile(prepared, segmentation)
    treatments = {column.source.name: statements.treatment(column) for column in prepared.columns}
    columns = [
        ColumnFacts(name, role.kind, column.null_count(), treatments.get(name, f"not used: {role.reason}"))
        for column, (name, role) in zip(table, roles.items(), strict=True)
    ]
    return Findings(
        table=table,
        columns=columns,
        prepared=frame,
        pca=pca,
        scores=scores,
        segmentation=segmentation,
        segments=segments,
        measures=measures,
        assessment=statements.assessment(segmentation),
        choice=statements.choice(segmentation),
        cautions=statements.cautions(roles, prepared, segmentation),
        seed=seed,
    )
