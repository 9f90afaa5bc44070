import numpy as np
import pytest
from matplotlib.colors import to_hex

from covey.errors import InputError
from covey.plots import cluster_colour, separation, silhouettes


def signed_area(shape):
    x, y = shape.vertices.T
    return -np.trapezoid(x, y)


@pytest.mark.parametrize("n_rows", [9, 300, 300_000])
def test_each_cluster_is_a_small_shape_with_the_area_of_its_widths(ax, shown, n_rows):
    labels = np.resize([3, 0, 3], n_rows)
    widths = np.random.default_rng(0).beta(4, 2, n_rows) - 0.1 * labels
    assert silhouettes(widths, labels, ax=ax) is ax
    (shapes,) = ax.collections
    assert [to_hex(colour) for colour in shapes.get_facecolor()] == [cluster_colour(0), cluster_colour(3)]
    expected = [widths[labels == label].sum() / n_rows for label in (0, 3)]
    np.testing.assert_allclose([signed_area(shape) for shape in shapes.get_paths()], expected, atol=0.002)
    assert sum(len(shape.vertices) for shape in shapes.get_paths()) < 450
    assert all((np.diff(shape.vertices[1:-2, 0]) >= 0).all() for shape in shapes.get_paths())
    assert ax.lines[-1].get_xdata()[0] == pytest.approx(widths.mean())
    assert f"Mean: {widths.mean():.2f}" in shown()


def test_negative_widths_are_in_view_and_explained(ax, shown):
    silhouettes([-0.6, 0.2, 0.4, 0], ["$a$", "$a$", "$a$", "_b"], group_title="SKU group", ax=ax)
    assert ax.get_xlim()[0] < -0.6
    assert {"$a$", "_b", "Below 0, a row is closer to another SKU group: 25% of rows."} <= set(shown())


def test_widths_must_be_silhouettes(ax):
    with pytest.raises(InputError, match="from −1 to 1"):
        silhouettes([0.5, 3], [0, 1], ax=ax)


@pytest.mark.parametrize("draw", [silhouettes, separation])
def test_labels_are_shown_as_typed(ax, shown, draw):
    draw(np.linspace(0, 1, 6), typed := ["$5-$10", "<none>", "R&D", "=1+1", "[red]", "_a"], ax=ax)
    assert set(typed) <= set(shown())


@pytest.mark.parametrize("draw", [silhouettes, separation])
@pytest.mark.parametrize(
    ("values", "labels", "message"),
    [
        ([], [], "a finite number for each row"),
        (["a", "b"], [0, 1], "a finite number for each row"),
        ([0.1, np.nan], [0, 1], "a finite number for each row"),
        (np.eye(2), [0, 1], "flat sequence"),
        ([0.1, 0.2], [0], r"labels has shape \(1,\), but \w+ has 2 values"),
        ([0.1, 0.2], [0, None], "missing values"),
        ([0.1, 0.2], [0, np.nan], "missing values"),
    ],
)
def test_values_and_labels_must_match(ax, draw, values, labels, message):
    with pytest.raises(InputError, match=message):
        draw(values, labels, ax=ax)
