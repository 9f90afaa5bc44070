import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path

from covey import PCA, KMeans
from covey.plots import _text, biplot, cluster_profiles
from covey.plots._text import fitted, shorten, text_width, wrapped
from covey.text import percent, printable

MARKUP = ["$5-$10", r"\$1 $\x$", "<none>", "R&D", "=1+1", "[red]", "_a", "a\nb\x00"]


@pytest.fixture(params=["installed fonts", "Matplotlib's fonts only"])
def names(request, monkeypatch):
    if request.param != "installed fonts":
        own = [font for font in fontManager.ttflist if font.fname.startswith(mpl.get_data_path())]
        monkeypatch.setattr(fontManager, "ttflist", own)
    _text._family_with.cache_clear()
    yield [*MARKUP, "東京", "ไทย"]
    _text._family_with.cache_clear()


@pytest.fixture
def table(names):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(len(names),) * 2), index=names, columns=names)


def test_a_biplot_shows_columns_rows_and_groups_as_typed(ax, shown, names, table):
    biplot(PCA(2).fit(table), table, groups=names, group_title="$a$", ax=ax).figure.canvas.draw()
    texts = shown()
    assert [texts.count(printable(name)) for name in names] == [3] * len(names)
    assert "$a$" in texts


def test_profiles_show_columns_as_typed(ax, shown, names, table):
    cluster_profiles(KMeans(2, random_state=0).fit(table), group_title="$a$", ax=ax).figure.canvas.draw()
    assert {"$a$", *map(printable, names)} <= set(shown())


def test_long_names_keep_both_ends():
    names = ["age", "preferred method of payment = cheque", "東京都" * 5]
    assert shorten(names, 20) == ["age", "preferred…= cheque", "東京都東京…都東京都"]


def test_long_names_that_differ_in_the_middle_stay_distinct():
    names = [f"How happy were you with the {topic} of your last order" for topic in ["price", "speed", "spelling"]]
    short = shorten(names, 24)
    assert all(
        topic in name and len(name) <= 24 for topic, name in zip(["price", "speed", "spelling"], short, strict=True)
    )


def test_a_part_is_never_rounded_to_nothing_or_everything():
    assert [percent(share) for share in [0, 0.004, 0.62, 0.999, 1]] == ["0%", "<1%", "62%", ">99%", "100%"]


def test_widths_agree_with_matplotlibs():
    text = "Share of purchases made online (%)"
    expected = text_to_path.get_text_width_height_descent(text, FontProperties(size=9), False)[0]
    assert text_width(text, 9) == pytest.approx(expected, rel=0.02)


def test_a_note_wraps_into_even_lines():
    note = "one two six ten one two six ten"
    assert wrapped(note, 0.95 * text_width(note, 9), 9) == ["one two six ten"] * 2
    assert wrapped(note, 500, 9) == [note]


def test_a_name_takes_a_second_line_before_it_is_cut():
    spaced, (joined,), short = fitted(["annual household income", "annual_household_income", "age"], 100, 10, 2)
    assert (spaced, short) == (["annual household", "income"], ["age"])
    assert "…" in joined
    assert 80 < text_width(joined, 10) <= 100
