"""Finding the columns of an earlier table in a new one."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from covey.errors import InputError
from covey.tables.frames import as_floats
from covey.tables.missing import without_missing
from covey.tables.preparation import Numbers, Preparation
from covey.tables.roles import earlier_results
from covey.text import quoted

_NEURAL_RESULT = re.compile(r"(code|hidden)\d+|reconstruction_error|free_energy|log_likelihood|predicted")


def columns_for(
    preparation: Preparation, frame: pl.DataFrame, missing: Sequence[str], codes: Mapping[str, float]
) -> pl.DataFrame:
    """Those that the preparation uses, in its order and under its names, without the values that mean missing."""
    by_name, wanted = frame.to_dict(), [recipe.name for recipe in preparation.recipes]
    columns = [by_name[found].alias(name) for name, found in zip(wanted, matching_names(frame, wanted), strict=True)]
    columns = without_missing(pl.DataFrame(columns), missing, codes).get_columns()
    for recipe, column in zip(preparation.recipes, columns, strict=True):
        if isinstance(recipe, Numbers):
            if column.count() and not column.dtype.is_numeric():
                example = str(column.alias("").drop_nulls()[0])[:40]
                raise InputError(f"Column {recipe.name!r} held numbers when analysed, but now has {example!r} as text.")
            as_floats(column)  # for its check, while rows still have their numbers
    return pl.DataFrame(columns)


def matching_names(frame: pl.DataFrame, wanted: Sequence[str]) -> list[str]:
    """The frame's own name for each of a model's columns. Case, spaces and underscores may differ."""
    present = set(frame.columns)
    alike: dict[str, list[str]] = {}
    for name in present.difference(wanted):
        alike.setdefault(_plain_name(name), []).append(name)
    found = {name: [name] if name in present else alike.pop(_plain_name(name), []) for name in wanted}
    # In a table that Covey wrote, a column that had the name of a result has been moved aside.
    results = [*earlier_results(frame), *filter(_NEURAL_RESULT.fullmatch, frame.columns)]
    moved = {name: f"{name} (2)" for name in results if name in found}
    found |= {name: [other] for name, other in moved.items() if other in present and other not in found}
    if absent := [name for name in wanted if len(found[name]) != 1]:
        raise InputError(f"The table lacks the column{'s' * (len(absent) > 1)} {quoted(absent)}, which the model uses.")
    return [found[name][0] for name in wanted]


def _plain_name(name: str) -> str:
    return " ".join(name.removeprefix("'").replace("_", " ").split()).casefold()
