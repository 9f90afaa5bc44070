import re

import pytest

from covey.errors import InputError
from covey.plots import cluster_colour


def test_colours_are_distinct_hex_codes():
    colours = {cluster_colour(number) for number in range(200)}
    assert len(colours) == 200
    assert all(re.fullmatch("#[0-9a-f]{6}", colour) for colour in colours)


@pytest.mark.parametrize("number", [-1, 1.5, "0"])
def test_only_cluster_numbers_have_colours(number):
    with pytest.raises(InputError):
        cluster_colour(number)
