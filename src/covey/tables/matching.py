"""Finding the columns of an earlier table in a new one."""

from collections.abc import Sequence

import polars as pl

from covey.errors import InputError
from covey.tables.categories import level_texts
from covey.tables.frames import as_floats
from covey.tables.preparation import Numbers, Preparation
from covey.text import quoted


def columns_for(preparation: Preparation, frame: pl.DataFrame, missing: Sequence[str]) -> pl.DataFrame:
    """Those that the preparation uses, in its order and under its names, without the values that mean `missing`."""
    by_name, wanted = frame.to_dict(), {recipe.name for recipe in preparation.recipes}
    alike: dict[str, list[str]] = {}
    for name in by_name.keys() - wanted:
        alike.setdefault(_loosely(name), []).append(name)
    found = {name: [name] if name in by_name else alike.get(_loosely(name), []) for name in wanted}
    if absent := [recipe.name for recipe in preparation.recipes if len(found[recipe.name]) != 1]:
        raise InputError(f"The table lacks the column{'s' * (len(absent) > 1)} {quoted(absent)}, which the model uses.")
    columns = [by_name[found[recipe.name][0]].alias(recipe.name) for recipe in preparation.recipes]
    columns = [_without(column, missing) for column in columns] if missing else columns
    for recipe, column in zip(preparation.recipes, columns, strict=True):
        if isinstance(recipe, Numbers):
            if column.count() and not column.dtype.is_numeric():
                example = str(column.drop_nulls()[0])[:40]
                raise InputError(f"Column {recipe.name!r} held numbers when analysed, but now has {example!r} as text.")
            as_floats(column)  # for its check, while rows still have their numbers
    return pl.DataFrame(columns)


def _without(column: pl.Series, words: Sequence[str]) -> pl.Series:
    cells, values = column.alias(""), pl.Series(words)
    if column.dtype.is_numeric():
        is_missing = cells.cast(pl.Float64).is_in(values.cast(pl.Float64, strict=False).drop_nulls().to_list())
    else:
        is_missing = level_texts(column).is_in(list(words))
    return cells.set(is_missing.fill_null(False), None).alias(column.name) if is_missing.any() else column


def _loosely(name: str) -> str:
    return " ".join(name.split()).casefold()
