"""Dask frames as users make them. Where the tasks run does not matter here."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from answers import PENGUINS
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey import PCA, PCR, InputError, KMeans

BIRDS = pd.read_csv(PENGUINS)
SIZES = BIRDS.iloc[:, 2:6].dropna()


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize("name", ["new.csv", "new.parquet"])
@pytest.mark.parametrize("index", [None, "bird"])
def test_an_index_and_a_column_that_starts_empty(index, name, tmp_path):
    table = BIRDS.assign(note=[None] * 200 + ["late", "later"] * 72).rename_axis(index)
    frame, expected = dd.from_pandas(table, npartitions=3), covey.analyze(table)
    assert repr(covey.analyze(frame)) == repr(expected)
    expected.assign(frame).write(tmp_path / name)
    written, rows = covey.read_table(tmp_path / name), expected.assign(table)
    assert written.drop("fits_nothing").rows() == rows.drop("fits_nothing").rows()


def test_partitions_are_matched_by_name():
    def of(*parts):
        return dd.from_map(lambda part: part, parts, meta=parts[0][:0], enforce_metadata=False)

    assert_allclose(PCA().fit(of(SIZES[:99], SIZES[99:].iloc[:, ::-1])).mean_, SIZES.mean())
    with pytest.raises(InputError, match=r"Partition 1: .* adds 'more'"):
        KMeans(2, init=SIZES[:2]).fit(of(SIZES, SIZES.assign(more=1)))
    with pytest.raises(InputError, match="holds float64 here, but float32 at first"):
        PCA().fit(of(SIZES.astype(np.float32), SIZES))


def test_a_series_lines_up_with_a_frame_that_dask_would_fuse(tmp_path):
    dd.from_pandas(BIRDS, npartitions=12).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)[["bill_length_mm", "body_mass_g"]].dropna()
    X, y = SIZES[["bill_length_mm"]], SIZES["body_mass_g"]
    pcr = PCR().fit(frame[["bill_length_mm"]], frame["body_mass_g"])
    assert pcr.score(frame, "body_mass_g") == pytest.approx(PCR().fit(X, y).score(X, y))


def test_set_output_and_a_column_of_weights_leave_the_result_lazy():
    frame = dd.from_pandas(SIZES.assign(w=2), npartitions=3)
    scores = PCA(2).set_output(transform="polars").fit_transform(frame, sample_weight="w")
    assert_allclose(scores.compute(), PCA(2).fit_transform(SIZES))


def test_a_tree_places_rows_by_correlation():
    model = covey.AgglomerativeClustering(3, linkage="average", metric="correlation").fit(SIZES)
    assert_array_equal(model.predict(dd.from_pandas(SIZES, npartitions=3)).compute(), model.predict(SIZES))


def test_partial_fit_takes_the_blocks_in_order_and_passes_over_an_empty_one():
    by_frame, at_once = (covey.OnlineKMeans(3, batch_size=1, init=SIZES[:3]) for _ in range(2))
    by_frame.partial_fit(SIZES[:0]).partial_fit(dd.from_pandas(SIZES, npartitions=3))
    assert_allclose(by_frame.cluster_centers_, at_once.partial_fit(SIZES).cluster_centers_)
