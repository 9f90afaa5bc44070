"""The tables and notes that the summaries of PCA and its relatives are made of."""

from collections.abc import Sequence

import numpy as np

from covey.compute.rows import Array
from covey.summary import LabelledTable
from covey.text import listed, quoted

_SHOWN = 3  # components in a table of points


def component_names(count: int, prefix: str = "PC") -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def variance_table(title: str, names: Sequence[str], variances: Array, shares: Array) -> LabelledTable:
    values = np.column_stack([np.sqrt(variances), variances, shares, shares.cumsum()])
    columns = ["standard deviation", "variance", "share", "cumulative"]
    return LabelledTable(title, names, columns, values, {"share": ".1%", "cumulative": ".1%"})


def inertia_table(names: Sequence[str], eigenvalues: Array, shares: Array) -> LabelledTable:
    values, formats = np.column_stack([eigenvalues, shares, shares.cumsum()]), {"share": ".1%", "cumulative": ".1%"}
    return LabelledTable("Inertia", names, ["eigenvalue", "share", "cumulative"], values, formats)


def loadings_table(title: str, columns: Sequence[str], names: Sequence[str], loadings: Array) -> LabelledTable:
    return LabelledTable(title, columns, names, loadings, dict.fromkeys(names, "z.4f"))


def points_table(
    title: str,
    measure: str,
    points: Sequence[str],
    names: Sequence[str],
    coordinates: Array,
    contributions: Array,
    cos2: Array | None = None,
    masses: Array | None = None,
) -> LabelledTable:
    """For each of the first components: the coordinate, the contribution in percent and cos²."""
    columns = {} if masses is None else {"mass": (masses, ".3f")}
    for number, name in enumerate(names[:_SHOWN]):
        columns[name] = coordinates[:, number], "z.3f"
        columns[f"ctr{number + 1}"] = contributions[:, number], ".1f"
        if cos2 is not None:
            columns[f"cos²{number + 1}"] = cos2[:, number], ".3f"
    values = np.column_stack([values for values, _ in columns.values()])
    return LabelledTable(
        f"{title}: {measure}, contributions in %{' and cos²' * (cos2 is not None)}",
        points,
        list(columns),
        values,
        {name: form for name, (_, form) in columns.items()},
    )


def notes_on_constants(columns: Sequence[str]) -> list[str]:
    return [f"Constant, so without effect on the components: {quoted(columns)}."] if len(columns) else []


def notes_on_units(spreads: Array, columns: Sequence[str]) -> list[str]:
    """A note, if the variance of one column drowns all the others."""
    if np.count_nonzero(spreads) < 2 or spreads.max() <= 4 * (spreads.sum() - spreads.max()):
        return []
    name, share = columns[int(spreads.argmax())], spreads.max() / spreads.sum()
    advice = "If that is only a matter of units, scale the columns."
    return [f"Column {name!r} alone holds {share:.1%} of the variance. {advice}"]


def notes_on_collinearity(groups: Sequence[Sequence[str]]) -> list[str]:
    if not groups:
        return []
    shown = "; ".join(map(quoted, groups[:5])) + (f"; and {len(groups) - 5:,} more sets" if len(groups) > 5 else "")
    return [f"Some columns are exact combinations of others, which leaves components without variance: {shown}."]


def notes_on_ties(variances: Array, n_kept: int, prefix: str) -> list[str]:
    """The first dropped component may tie with the last kept one."""
    variances = variances[: n_kept + 1]
    ties = np.flatnonzero((np.diff(variances) >= -1e-8 * variances[1:]) & (variances[1:] > 0))
    if not len(ties):
        return []
    tied = listed([f"{prefix}{number + 1}" for number in np.union1d(ties, ties + 1)])
    return [f"{tied} tie in variance with a neighbour, so their axes are one choice among many."]
