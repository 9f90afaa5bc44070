"""The levels of text columns: which mean missing, and which are spellings of one another."""

import polars as pl

_MISSING_AMONG_TEXT = ["NA", "N/A", "n/a", "#N/A", "NaN", "NULL"]


def clean_levels(cells: pl.DataFrame) -> pl.Series:
    """Mark missing values, and give each level one spelling. `cells` stacks columns as (column, cell)."""
    level, key = pl.col("level"), pl.col("key")
    is_marker = level.is_in(_MISSING_AMONG_TEXT)
    among_codes = level.str.contains("^[A-Z]{2,5}$").filter(~is_marker).mean().over("column") > 0.5
    # In identifiers, which rarely repeat, and in short codes such as Aa and AA, case carries meaning.
    repeats = key.n_unique().over("column") <= 0.75 * pl.col("len").sum().over("column")
    has_words = level.str.len_chars().filter(~is_marker).max().over("column") > 2
    is_token = level.str.contains(r"^\S*(\p{Ll}\p{Lu}|\d)\S*$")
    levels = (
        cells.drop_nulls()
        .group_by("column", "cell", maintain_order=True)
        .len()
        .with_columns(level=pl.col("cell").str.normalize("NFC"))
        .with_columns(pl.when(~is_marker | ((level == "NA") & among_codes)).then(level))
        .with_columns(key=level.str.to_lowercase())
        .with_columns(key=pl.when(repeats & has_words & ~is_token).then(key).otherwise(level))
        .sort("len", descending=True, maintain_order=True)
        .with_columns(level.first().over("column", "key"))
        .filter(level.ne_missing(pl.col("cell")))
        .select("column", "cell", "level", is_changed=True)
    )
    if levels.is_empty():
        return cells["cell"]
    joined = cells.join(levels, on=["column", "cell"], how="left", maintain_order="left")
    return joined.select(pl.when("is_changed").then(level).otherwise("cell")).to_series()
