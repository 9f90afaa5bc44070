import pytest

from covey.errors import InputError
from covey.plots import silhouette_by_k


def test_scores_are_drawn_in_order_with_the_chosen_one_marked(ax, shown):
    assert silhouette_by_k({4: -0.1, 2: 0.5, 3: 0.4}, chosen=3, ax=ax) is ax
    assert ax.lines[0].get_xydata().tolist() == [[2, 0.5], [3, 0.4], [4, -0.1]]
    assert ax.lines[1].get_xydata().tolist() == [[3, 0.4]]
    assert ax.get_ylim()[0] < -0.1
    assert "Chosen: 3" in shown()


def test_a_single_score_has_a_whole_number_beneath_it(ax, shown):
    silhouette_by_k({2: 0.0}, ax=ax)
    assert shown()[:2] == ["2", "Number of clusters"]


@pytest.mark.parametrize(("scores", "chosen"), [({}, None), ([0.5], None), ({2: 0.5}, 3)])
def test_bad_arguments_are_refused(ax, scores, chosen):
    with pytest.raises(InputError):
        silhouette_by_k(scores, chosen=chosen, ax=ax)
