"""Codes for missing values, and columns that follow from others."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.metrics
from numpy.testing import assert_array_equal

from covey import analyze
from covey.findings.redundancy import find_redundancy
from covey.tables.choices import Choices
from covey.tables.preparation import prepare
from covey.tables.roles import column_roles


def people(n=600):
    generator = np.random.default_rng(0)
    values = generator.normal(size=(n, 1)) + generator.normal(size=(n, 3))
    return pd.DataFrame([45, 100, 100] + 7 * values, columns=["age", "x", "y"]).round({"age": 0}), generator


@pytest.mark.parametrize("code", [999, -1, -999, 99])
def test_a_code_for_missing_is_a_gap_now_and_in_new_rows(code):
    frame, _ = people()
    gappy = frame.assign(age=frame.age.mask(frame.index < 60))
    coded, expected = analyze(gappy.fillna(code)), analyze(gappy)
    assert coded.rows[:, 1:].equals(expected.rows[:, 1:])
    assert coded.rows["age"][0] == code
    assert f"{code} in age" in str(coded)
    assert coded.assign(gappy.fillna(code)[:1])["margin"][0] == expected.rows["margin"][0]
    assert analyze(gappy.fillna(code), numeric="age").model.codes == {}
    assert analyze(gappy.fillna(7777), missing=7777).rows[:, 1:].equals(expected.rows[:, 1:])


def test_ordinary_values_are_no_codes():
    frame, generator = people()
    ordinary = {
        "score": frame.age.add(40).clip(0, 99),
        "change": generator.integers(-1, 20, 600),
        "vote": np.arange(600) % 3 - 1,
    }
    assert analyze(frame.assign(**ordinary, price=generator.choice([19, 49, 99], 600))).model.codes == {}


def test_columns_that_follow_from_others_make_no_groups():
    frame, generator = people()
    banded = analyze(frame.assign(band=np.digitize(frame.age, [35, 55]).astype(str), senior=frame.age >= 55))
    assert (banded.verdict, banded.findings.samples.redundancy.repeats) == (
        "continuum",
        {"band": "age", "senior": "age"},
    )
    assert [step.undo for step in banded.findings.columns[3].steps if "follows" in step.text] == ["--ignore age"]
    count, price = generator.integers(1, 4, 600), generator.lognormal(3, 0.3, 600).round(2)
    sales = analyze(pd.DataFrame({"total": count * price, "count": count, "price": price}))
    assert (sales.verdict, len(sales.findings.samples.redundancy.computed)) == ("continuum", 1)
    city = generator.integers(12, size=600)
    nested = analyze(frame.assign(region=[f"r{c // 4}" for c in city], city=[f"c{c}" for c in city]))
    assert sklearn.metrics.adjusted_rand_score(city // 4, nested.labels) < 0.05


def test_groups_that_show_in_a_ratio_of_smooth_columns_are_found_wherever_it_stands():
    frame, generator = people(300)
    is_dear, kilos = np.arange(300) >= 200, generator.uniform(5, 100, 300)
    price = np.where(is_dear, 13, 10) + generator.normal(0, 0.3, 300)
    assert_array_equal(analyze(frame.assign(kilos=kilos, amount=kilos * price, price=price)).labels, is_dear)


def test_the_steps_of_a_coarse_column_are_followed_through_a_chain_of_columns():
    generator = np.random.default_rng(0)
    count, (price, fee, base, extra) = generator.integers(1, 4, 300), generator.lognormal(3, 0.2, (4, 300))
    bonus = extra * (np.arange(300) % 3 == 0)
    columns = {"price": price, "fee": fee, "total": count * price, "due": count * price + fee, "count": count}
    table = pl.DataFrame(columns | {"base": base, "pay": base + bonus, "bonus": bonus})
    preparation = prepare(table, column_roles(table, Choices()), Choices())
    assert find_redundancy(table, preparation, np.arange(300)).computed == ["total", "due", "pay"]


def test_the_product_of_a_long_tailed_count_makes_no_groups_of_its_lowest_values():
    generator = np.random.default_rng(0)
    groups = generator.choice(3, 1500, p=[0.5, 0.3, 0.2])
    orders = np.maximum(1, generator.poisson(np.array([3, 12, 25])[groups]))
    basket = generator.lognormal(np.log([45, 28, 140])[groups], 0.25).round(2)
    discount = generator.normal(np.array([0.04, 0.25, 0.1])[groups], 0.03)
    table = pl.DataFrame({"orders": orders, "basket": basket, "spend": orders * basket, "discount": discount})
    assert analyze(table).n_clusters == 3


def test_the_verdict_does_not_depend_on_the_method_or_the_number_asked_for():
    options = [{}, {"method": "single"}, {"method": "complete"}, {"n_clusters": 9}]
    assert {analyze(people()[0], **some).verdict for some in options} == {"continuum"}
