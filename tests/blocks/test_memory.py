import operator

import numpy as np
import pytest

from covey import InputError
from covey.blocks import MemoryBlocks


def spans(blocks):
    return blocks.reduce(lambda block: [block.span], operator.iadd)


@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (300_001, 5), (2_000, 900)])
def test_blocks_are_views_that_cover_the_rows_in_order_on_any_number_of_threads(shape):
    X = np.zeros(shape)
    one, four = (MemoryBlocks(X, width=50, n_jobs=n_jobs) for n_jobs in (1, 4))
    assert spans(one) == spans(four)
    assert np.array_equal(np.r_[tuple(spans(four))], np.arange(len(X)))
    assert four.reduce(lambda block: np.shares_memory(block.rows.values, X), operator.and_)


def test_the_first_bad_cell_is_named_by_its_place_in_the_table():
    X = np.zeros((300_000, 2))
    X[250_000, 1], X[290_000, 0] = np.inf, np.nan
    blocks = MemoryBlocks(X, names=["a", "b"], width=50)
    assert len(spans(blocks)) > 1
    with pytest.raises(InputError, match="Column 'b' has an infinite value in row 250000"):
        blocks.require_finite(np.nan)
