"""Which rows at the end of a text file or a sheet are notes under the table."""

import re

from covey.tables.cells import looks_numeric

MOST_NOTE_LINES = 50
_is_labelled = re.compile(r"(?i)(data )?(sources?|(foot)?notes?|quellen?|fuente)\s*:").match
_is_marked_or_prose = re.compile(r"[*†‡#©¹²³]|[(\[]?\w[)\]] |[^:]*\w: |(\S+ ){3}|(?i:notes?$|end of )").match


def count_note_rows(first: list[list[str]], last: list[list[str]]) -> int:
    """How many of the `last` rows, which include blank ones, are notes under a table that starts with `first`."""
    full = [row for row in first if sum(map(bool, row)) > 1]
    if len(full) < 2:  # In a single column, nothing sets a note apart.
        return 0
    fullest = max(reversed(full), key=lambda row: sum(map(bool, row)))
    corner = next(position for position, cell in enumerate(fullest) if cell)
    # Where the table's own cells are prose, prose may be a row that lacks its other values.
    own = [row[corner] for row in full[1:] if len(row) == len(fullest) and all(row[corner:])]
    has_prose = sum(bool(_is_marked_or_prose(cell)) for cell in own) > len(own) / 10
    has_labels = sum(bool(_is_labelled(cell)) for cell in own) > 1

    notes = 0
    last = [[cell.strip() for cell in row] for row in last]
    for count, (row, above) in enumerate(zip(reversed(last), reversed(last[:-1]), strict=False), 1):
        if not (cells := [cell for cell in row if cell]):
            continue
        if _is_labelled(cells[0]) and not has_labels and row not in full[:2]:
            notes = count
            continue
        # A comma in a note that is not quoted splits it.
        is_one_text = len(cells) == 1 or (len(row) != len(fullest) and not any(map(looks_numeric, cells)))
        if not is_one_text or looks_numeric(cells[0]) or not any(row[: corner + 1]):
            break
        if not any(above) or (_is_marked_or_prose(cells[0]) and not has_prose):
            notes = count
    return notes
