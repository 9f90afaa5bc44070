"""The levels of text columns: which mean missing, and which are spellings of one another."""

import polars as pl

MISSING_AMONG_TEXT = ["NA", "N/A", "n/a", "#N/A", "NaN", "NULL"]
_MOST_DISTINCT = 0.75  # The share of distinct values up to which a column holds levels.


def half_width(text: pl.Expr) -> pl.Expr:
    """Full-width letters and digits as the usual ones. NFKC would also turn m² into m2."""
    usual = [chr(code) for code in range(ord("!"), ord("~") + 1)]
    return text.str.replace_many([*(chr(ord(sign) + 0xFEE0) for sign in usual), "\u3000"], [*usual, " "])


def clean_levels(cells: pl.DataFrame) -> pl.Series:
    """Mark missing values, and give each level one spelling. `cells` stacks columns as (column, cell)."""
    if _are_plain_identifiers(cells):
        return cells["cell"]
    counts = cells.lazy().with_row_index("at").drop_nulls().group_by("column", "cell").agg(pl.len(), pl.min("at"))
    if (levels := respellings(counts.collect(engine="streaming"))).is_empty():
        return cells["cell"]
    joined = cells.lazy().join(levels.lazy(), on=["column", "cell"], how="left", maintain_order="left")
    return joined.select(pl.when("is_changed").then("level").otherwise("cell")).collect(engine="streaming").to_series()


def respellings(counts: pl.DataFrame) -> pl.DataFrame:
    """The `level` of each cell that changes. `counts` has each column's distinct cells, with `len` and first `at`."""
    level, bare, key = pl.col("level"), pl.col("bare"), pl.col("key")
    is_marker = level.is_in(MISSING_AMONG_TEXT)
    among_codes = level.str.contains("^[A-Z]{2,5}$").filter(~is_marker).mean().over("column") > 0.5
    # In identifiers, which rarely repeat, and in short codes such as Aa and AA, case carries meaning.
    repeats = key.n_unique().over("column") <= _MOST_DISTINCT * pl.col("len").sum().over("column")
    has_words = bare.str.len_chars().filter(~is_marker).max().over("column") > 2
    is_token = bare.str.contains(r"^\S*(\p{Ll}\p{Lu}|\d)\S*$")
    return (
        counts.with_columns(level=pl.col("cell").str.normalize("NFC"))
        .with_columns(pl.when(~is_marker | ((level == "NA") & among_codes)).then(level))
        .with_columns(bare=_bare(level))
        .with_columns(key=bare.str.to_lowercase())
        .with_columns(key=pl.when(~repeats).then(level).when(has_words & ~is_token).then(key).otherwise(bare))
        .sort("len", "at", descending=[True, False])
        .with_columns(level.first().over("column", "key"))
        .filter(level.ne_missing(pl.col("cell")))
        .select("column", "cell", "level", is_changed=True)
    )


def _bare(level: pl.Expr) -> pl.Expr:
    """Without full-width letters, and without a last full stop unless it is one of several, as in U.S.A."""
    return half_width(level).str.replace(r"^([^.]*\p{L})[.。]$", "${1}")


def _are_plain_identifiers(cells: pl.DataFrame) -> bool:
    """Whether this is one column with nothing to clean. A table of its levels would be many times its size."""
    cell = pl.col("cell")
    if cells["column"][0] != cells["column"][-1] or cells.select(cell.approx_n_unique() < pl.len() / 2).item():
        return False
    may_change = cell.is_in(MISSING_AMONG_TEXT) | (cell.str.normalize("NFC") != cell)
    keys = []
    for piece in cells.drop_nulls().iter_slices(100_000):
        if piece.select(may_change.any()).item():
            return False
        keys.append(piece.select(_bare(cell).str.to_lowercase().hash()).to_series())
    return not keys or pl.concat(keys).sort().n_unique() > _MOST_DISTINCT * sum(map(len, keys))
