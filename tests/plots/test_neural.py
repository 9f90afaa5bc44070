"""The pictures of neural networks. They are tested in one file so that they can share a few fitted models."""

import copy
import subprocess
import sys
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA as ReferencePCA

import covey
from covey import InputError, plots
from covey.neural.history import History

TYPED = ["$5-$10", "<none>", "_a", "東京"]
DIGITS, NUMERALS = (part[:200] for part in load_digits(return_X_y=True))
FLOWERS = pd.DataFrame(load_iris().data, columns=TYPED, index=np.arange(150) + 100)
KINDS = np.array(TYPED)[np.arange(150) // 40]


@pytest.fixture(scope="module")
def coder():
    return covey.Autoencoder((2,), n_epochs=6, early_stopping=True).fit(FLOWERS)


@pytest.fixture(scope="module")
def rbm():
    return covey.RBM(6, n_epochs=1).fit(DIGITS)


@pytest.fixture(scope="module")
def net():
    return covey.DeepBeliefNet((3,), n_epochs=3).fit(FLOWERS, KINDS)


def stand_in(n_columns, **attributes):
    """Has the public face of a fitted network on pixels, and costs no compiling."""
    weights = np.random.default_rng(0).normal(size=(3, n_columns))
    usual = {"history_": [], "visible_": "bernoulli", "mean_": np.zeros(n_columns), "scale_": np.ones(n_columns)}
    return SimpleNamespace(**{**usual, "n_features_in_": n_columns, "components_": weights, **attributes})


def stage(losses, held_out=None, name="Training"):
    kept = len(losses) if held_out is None else int(np.argmin(held_out)) + 1
    return History(name, "squared error", np.array(losses), None if held_out is None else np.array(held_out), kept)


def pictures(ax, height, width):
    """Lines × pictures × pixels, found by cutting out the gutters."""
    (image,) = ax.images
    mosaic = image.get_array()
    pixels = mosaic[~mosaic.mask.all(axis=1)][:, ~mosaic.mask.all(axis=0)].filled(np.nan)
    lines = pixels.reshape(len(pixels) // height, height, -1, width).swapaxes(1, 2)
    return lines.reshape(*lines.shape[:2], -1)


def tiles(ax):
    """The tiles' values, laid out by where they are drawn."""
    centres = np.array([path.vertices[:4].mean(axis=0) for path in ax.collections[0].get_paths()]).round(6)
    order = np.lexsort(centres.T)
    assert ax.yaxis_inverted()
    return ax.collections[0].get_array()[order].reshape(-1, len(set(centres[:, 0])))


def points(ax):
    return [line.get_xydata() for line in ax.lines if line.get_linestyle() == "None"]


def texts(labels):
    return [label.get_text() for label in labels]


def test_importing_the_plots_leaves_jax_out():
    script = "import sys, covey.plots; assert not {'jax', 'covey.neural'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_loss_curves_are_the_models(ax, coder):
    assert plots.loss_curves(coder, ax=ax) is ax
    np.testing.assert_array_equal(ax.lines[0].get_xydata().T, [np.arange(1, 7), coder.loss_curve_])
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), coder.validation_loss_curve_)
    assert ax.get_yscale() == "linear"


def test_the_kept_epoch_has_the_least_held_out_loss(ax, shown):
    plots.loss_curves(stand_in(1, history_=[stage([9, 5, 3, 2], [9, 4, 6, 7])]), ax=ax)
    assert points(ax)[0].tolist() == [[2, 4]]
    assert {"Kept: 2", "Training rows", "Held-out rows", "Squared error"} <= set(shown())


def test_one_epoch_is_a_visible_point(ax, rbm, shown):
    plots.loss_curves(rbm, ax=ax)
    assert ax.lines[0].get_marker() == "o"
    assert [tick for tick in ax.get_xticks() if ax.viewLim.containsx(tick)] == [1]
    assert "Held-out rows" not in shown()


@pytest.mark.parametrize(("last", "scale"), [(0.01, "log"), (0, "linear")])
def test_a_loss_that_falls_far_gets_a_logarithmic_scale(ax, last, scale):
    plots.loss_curves(stand_in(1, history_=[stage(np.linspace(10, last, 500))]), ax=ax)
    assert ax.get_yscale() == scale
    assert ("log" in ax.get_ylabel()) == (scale == "log")


def test_each_stage_has_a_panel(ax, net):
    plots.loss_curves(net, ax=ax)
    assert ax.figure.axes == [ax]
    for panel, history in zip(ax.child_axes, net.history_, strict=True):
        assert panel.get_title() == history.stage
        assert panel.get_ylabel().lower().startswith(history.measure)
        np.testing.assert_array_equal(panel.lines[0].get_ydata(), history.losses)


def test_filters_of_digits_are_pictures(ax, rbm, shown):
    assert plots.filters(rbm, n_units=4, ax=ax) is ax
    np.testing.assert_allclose(pictures(ax, 8, 8).reshape(4, 64), rbm.components_[:4])
    assert ax.images[0].norm(0) == 0.5
    assert "The first 4 of 6 units." in shown()


def test_filters_of_a_table_name_its_columns(ax, coder, shown):
    plots.filters(coder, ax=ax)
    np.testing.assert_allclose(tiles(ax), coder.coefs_[0])
    assert ax.collections[0].norm(0) == 0.5
    assert [text for text in shown() if text in TYPED] == TYPED


def test_a_wide_table_shows_the_columns_with_the_largest_weights(ax, shown):
    plots.filters(stand_in(50, components_=-np.arange(50.0)[None]), ax=ax)
    assert "The 40 of 50 columns with the largest weights." in shown()
    assert texts(ax.get_yticklabels()) == [f"x{j}" for j in range(10, 50)]
    assert tiles(ax).ravel().tolist() == list(range(-10, -50, -1))


@pytest.mark.parametrize(
    ("model", "shape", "sides"),
    [
        (stand_in(36), None, (6, 6)),
        (stand_in(36, feature_names_in_=[f"pixel_{j // 6}_{j % 6}" for j in range(36)]), None, (6, 6)),
        (stand_in(6), (2, 3), (2, 3)),
        (stand_in(36), "table", None),
        (stand_in(25), None, None),
        (stand_in(37), None, None),
        (stand_in(36, scale_=np.arange(1.0, 37)), None, None),
        (stand_in(36, mean_=np.linspace(-1, 1, 36)), None, None),
        (stand_in(36, feature_names_in_=[f"bought {chr(65 + j)}" for j in range(36)]), None, None),
    ],
)
def test_only_plain_pictures_are_drawn_as_such_unless_asked(ax, model, shape, sides):
    plots.filters(model, n_units=1, shape=shape, ax=ax)
    if sides:
        np.testing.assert_array_equal(ax.images[0].get_array(), model.components_[0].reshape(sides))
    else:
        assert not ax.images


def test_each_digit_stands_above_its_reconstruction(ax, rbm):
    assert plots.reconstructions(rbm, DIGITS, ax=ax) is ax
    lines = pictures(ax, 8, 8)
    np.testing.assert_array_equal(lines[::2].reshape(10, 64), DIGITS[:10])
    errors = (((lines[1::2] - lines[::2]) / 16) ** 2).sum(axis=2).ravel()
    np.testing.assert_allclose(errors, rbm.reconstruction_error(DIGITS[:10]), rtol=1e-4)
    assert texts(ax.get_yticklabels()) == ["Actual", "Rebuilt"] * 2
    assert ax.images[0].get_clim() == (0, 16)


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_reconstructions_of_a_table_are_written_in_its_units(ax, coder, shown, output):
    plots.reconstructions(copy.deepcopy(coder).set_output(transform=output), FLOWERS[:3], ax=ax)
    rebuilt = coder.inverse_transform(coder.transform(FLOWERS[:3]))
    for drawn, rows in (tiles(ax)[::2], FLOWERS[:3]), (tiles(ax)[1::2], rebuilt):
        np.testing.assert_allclose(3 * drawn, (rows - FLOWERS.mean().to_numpy()) / FLOWERS.std().to_numpy(), atol=1e-5)
    written = shown()
    assert "5.10 3.50 1.4 0.20" in " ".join(written)
    assert [text for text in written if text in TYPED] == TYPED
    assert texts(ax.get_yticklabels())[:3] == ["Row 100", "rebuilt", "Row 101"]


def test_a_wide_table_of_rows_shows_the_columns_that_vary_most(ax, shown):
    X = np.zeros((2, 50))
    X[1, 10:] = 1
    plots.reconstructions(stand_in(50, transform=np.asarray, inverse_transform=np.asarray), X, ax=ax)
    assert "The 40 of 50 columns that vary most here." in shown()
    assert texts(ax.get_xticklabels()) == [f"x{j}" for j in range(10, 50)]
    assert tiles(ax).mean(axis=1).tolist() == [-1, -1, 1, 1]


def test_a_code_of_two_units_is_drawn_as_it_is(ax, coder, shown):
    labels = pd.Series([*KINDS[:147], None, np.nan, ""], name="$kind$", dtype=object)
    assert plots.code_space(coder, FLOWERS, labels, ax=ax) is ax
    expected = np.split(coder.transform(FLOWERS), [40, 80, 120, 147])
    for drawn, codes in zip(points(ax), expected, strict=True):
        np.testing.assert_allclose(drawn, codes)
    assert shown()[-6:] == ["$kind$", *TYPED, "(missing)"]


def test_a_longer_code_is_drawn_on_its_principal_components(ax, rbm):
    plots.code_space(rbm, DIGITS, np.where(NUMERALS < 2, NUMERALS, np.nan), ax=ax)
    reference = ReferencePCA(2)
    scores = reference.fit_transform(rbm.transform(DIGITS))
    np.testing.assert_allclose(np.abs(points(ax)[1]), np.abs(scores[NUMERALS == 1]), atol=1e-6)
    assert ax.get_ylabel() == f"PC2 of the 6 code units ({reference.explained_variance_ratio_[1]:.0%} of variance)"
    assert texts(ax.get_legend().get_texts()) == ["0", "1", "(missing)"]


def test_a_code_of_one_unit_has_a_strip_for_each_label(ax, shown):
    model = stand_in(1, transform=lambda X: 2 * X, get_feature_names_out=lambda: ["code"])
    plots.code_space(model, [[1], [2], [3]], ["_a", "$5-$10", "_a"], ax=ax)
    assert [strip.round().tolist() for strip in points(ax)] == [[[4, 0]], [[2, 1], [6, 1]]]
    assert [text for text in shown() if text in TYPED] == ["$5-$10", "_a"]


def test_of_many_rows_only_a_sample_is_encoded(ax, shown):
    seen = []
    model = stand_in(2, transform=lambda X: seen.append(len(X)) or X, get_feature_names_out=lambda: ["a", "b"])
    plots.code_space(model, np.random.default_rng(0).random((50_000, 2)), ax=ax)
    assert seen == [len(points(ax)[0])] == [1500]
    assert "Points: a random 1,500 of 50,000 rows." in shown()


def test_two_rows_lie_on_one_component(ax, rbm):
    plots.code_space(rbm, DIGITS[:2], ax=ax)
    distance = np.linalg.norm(np.subtract(*rbm.transform(DIGITS[:2])))
    np.testing.assert_allclose(np.ptp(points(ax)[0], axis=0), [distance, 0], atol=1e-6)


def test_an_rbm_imagines_pictures(ax, rbm):
    assert plots.imagined(rbm, n_samples=6, random_state=3, ax=ax) is ax
    np.testing.assert_allclose(pictures(ax, 8, 8).reshape(6, 64), rbm.generate(6, random_state=3))


def test_a_net_imagines_a_block_of_rows_for_each_class(ax, net, shown):
    plots.imagined(net, n_samples=2, random_state=3, ax=ax)
    generator = np.random.default_rng(3)
    rows = np.vstack([net.generate(label, 2, random_state=generator) for label in TYPED])
    np.testing.assert_allclose(3 * tiles(ax) * FLOWERS.std().to_numpy() + FLOWERS.mean().to_numpy(), rows)
    assert [text for text in shown() if text in TYPED] == TYPED * 2
    assert texts(ax.get_yticklabels()) == TYPED


def test_a_net_without_labels_imagines_one_block(ax):
    plots.imagined(covey.DeepBeliefNet((3,), n_epochs=1).fit(FLOWERS), n_samples=2, ax=ax)
    assert tiles(ax).shape == (2, 4)
    assert not ax.get_yticklabels()


def test_of_many_classes_the_first_get_a_line_each(ax, shown):
    def generate(label, n_samples, random_state):
        return np.full((n_samples, 36), label)

    plots.imagined(stand_in(36, classes_=np.arange(30), generate=generate), n_samples=3, random_state=0, ax=ax)
    assert pictures(ax, 6, 6).mean(axis=2).tolist() == [[label] * 3 for label in range(12)]
    assert texts(ax.get_yticklabels()) == [str(label) for label in range(12)]
    assert "The first 12 of 30 classes." in shown()


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax, **_: plots.loss_curves(stand_in(1, history_=[stage(*np.geomspace([9, 8], 1e-3, 500).T)] * 5), ax=ax),
        lambda ax, rbm, **_: plots.filters(rbm, n_units=5, shape=(2, 32), ax=ax),
        lambda ax, coder, **_: plots.reconstructions(coder, FLOWERS, n_rows=14, ax=ax),
        lambda ax, coder, **_: plots.reconstructions(coder, FLOWERS, n_rows=30, ax=ax),
        lambda ax, net, **_: plots.imagined(net, n_samples=8, shape=(2, 2), ax=ax),
    ],
)
def test_text_is_whole_and_apart(ax, coder, rbm, net, monkeypatch, draw):
    ax.figure.set_size_inches(8, 6)
    draw(ax, coder=coder, rbm=rbm, net=net)
    boxes = []

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            boxes.append((text.get_text(), text.get_window_extent(renderer).padded(-0.5)))

    monkeypatch.setattr(Text, "draw", record)
    ax.figure.canvas.draw()
    assert len(boxes) > 4
    assert [text for text, box in boxes if ax.figure.bbox.count_contains(box.corners()) < 4] == []
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []


@pytest.mark.parametrize("name", ["loss_curves", "filters", "reconstructions", "code_space", "imagined"])
def test_the_model_must_be_a_fitted_network(ax, name):
    for model in covey.RBM(), covey.PCA().fit(FLOWERS):
        with pytest.raises(InputError, match=f"needs a fitted Autoencoder.* the {type(model).__name__} given"):
            getattr(plots, name)(model, *[FLOWERS] * (name in ("reconstructions", "code_space")), ax=ax)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("filters", {"shape": (3, 3)}, "3 × 3 has 9 pixels, but the model has 4 columns"),
        ("filters", {"shape": (-2, -2)}, r"shape must be \(height, width\)"),
        ("filters", {"shape": 2}, r"shape must be \(height, width\)"),
        ("filters", {"n_units": 0}, "n_units must be a whole number"),
        ("reconstructions", {"X": FLOWERS, "n_rows": 1.5}, "n_rows must be a whole number"),
        ("reconstructions", {"X": DIGITS}, "X must have rows of 4 columns"),
        ("code_space", {"X": FLOWERS[:0]}, "X must have rows of 4 columns"),
        ("code_space", {"X": FLOWERS[:1]}, "all have the same code"),
        ("code_space", {"X": FLOWERS, "labels": [1, 2]}, "labels has 2 values for 150 rows"),
        ("imagined", {"n_samples": 0}, "n_samples must be a whole number"),
        ("imagined", {"random_state": "x"}, "random_state must be"),
    ],
)
def test_bad_arguments_are_named(ax, net, name, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(plots, name)(net, **arguments, ax=ax)


def test_an_autoencoder_imagines_nothing(ax, coder):
    with pytest.raises(InputError, match="this Autoencoder cannot"):
        plots.imagined(coder, ax=ax)
