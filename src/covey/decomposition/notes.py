"""What a reader of a PCA should know about this particular table."""

from collections.abc import Sequence

import numpy as np

from covey.compute.rows import Array
from covey.text import counted, listed, quoted


def component_names(count: int) -> list[str]:
    return [f"PC{number}" for number in range(1, count + 1)]


def notes_on_units(spreads: Array, columns: Sequence[str]) -> list[str]:
    """A note, if the variance of one column drowns all the others."""
    if np.count_nonzero(spreads) < 2 or spreads.max() <= 4 * (spreads.sum() - spreads.max()):
        return []
    name, share = columns[int(spreads.argmax())], spreads.max() / spreads.sum()
    advice = "If that is only a matter of units, scale the columns."
    return [f"Column {name!r} alone holds {share:.1%} of the variance. {advice}"]


def notes_on(variances: Array, spreads: Array, columns: Sequence[str]) -> list[str]:
    """`variances` are those of the kept components, and `spreads` those of the columns after any scaling."""
    names = np.array(component_names(len(variances)))
    n_varying = np.count_nonzero(spreads)
    notes = []

    if constant := [name for name, spread in zip(columns, spreads, strict=True) if spread == 0]:
        notes.append(f"Constant, so without effect on the components: {quoted(constant)}.")

    notes += notes_on_units(spreads, columns)

    if n_empty := np.count_nonzero(variances[:n_varying] == 0):
        notes.append(
            f"The table has no variance along {counted(int(n_empty), 'component')}: "
            "some columns are exact combinations of others."
        )

    ties = np.flatnonzero((np.diff(variances) >= -1e-8 * variances[1:]) & (variances[1:] > 0))
    if len(ties):
        tied = listed(names[np.union1d(ties, ties + 1)].tolist())
        notes.append(f"{tied} tie in variance with a neighbour, so their axes are one choice among many.")
    return notes
