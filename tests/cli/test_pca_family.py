import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from answers import PENGUINS, REFERENCE, USARRESTS, assert_same_map, from_r, outside_answer, outside_table
from numpy.testing import assert_allclose

from covey import FAMD, MCA, PCA, PCR

BIRDS = pd.read_csv(PENGUINS)


@pytest.fixture
def covey(covey):
    for name in "hitters.csv", "hair_eye.csv", "iris.csv":
        shutil.copy(REFERENCE / "data" / name, name)
    return covey


def test_pca_rotates_and_places_supplementary_columns(covey):
    line = "pca iris.csv --scale -n 2 --varimax --supplementary Species"
    result, rows = (
        json.loads(covey(f"{line} --json -o out.csv --distances --scree s.png --biplot b.png")),
        pd.read_csv("out.csv"),
    )
    assert_same_map(result["varimax"]["loadings"], from_r("iris_varimax")[1]["kaiser_converged"]["loadings"])
    assert_allclose(result["supplementary"]["categories"]["values"], rows.groupby("Species")[["PC1", "PC2"]].mean())
    assert_allclose(rows["score_distance"], np.hypot(rows["RC1"], rows["RC2"]))
    assert (rows["residual_distance"] ** 2).sum() == pytest.approx(result["reconstruction_error"])
    assert result["parallel_analysis"]["n_components"] == 1
    assert all(text in covey(line) for text in ("Loadings after varimax", "Species=setosa", "Parallel analysis: 1"))
    assert len(json.loads(covey("pca iris.csv --scale -n parallel --json"))["components"]) == 1


def test_pca_imputes(covey):
    assert "--impute" in covey("pca penguins.csv", 2)
    assert "8 missing cells" in covey("pca penguins.csv --impute --scale -n 2 -o out.csv --biplot b.png")
    expected = PCA(2, scale=True, missing="impute").fit_transform(BIRDS.select_dtypes("number"))
    assert_allclose(pd.read_csv("out.csv")[["PC1", "PC2"]], expected, atol=1e-12)


@pytest.mark.parametrize("keep", [np.ones((4, 4)), np.tri(4), np.tri(4).T], ids=["whole", "lower", "upper"])
@pytest.mark.parametrize("index", [True, False])
def test_pca_takes_a_covariance_matrix(covey, keep, index):
    pd.read_csv(USARRESTS, index_col=0).cov().where(keep > 0).to_csv("matrix.csv", index=index)
    result = json.loads(covey("pca matrix.csv --covariance --scale --rows 50 --json"))
    assert_allclose(np.sqrt(result["explained_variance"]), from_r("usarrests_prcomp_scaled")[1]["sdev"])
    assert (result["rows"], result["mean"]) == (50, None)
    assert "the matrix of 4 columns" in covey("pca matrix.csv --covariance --scree s.png")


@pytest.mark.parametrize("text", [",a,b\nb,.7,\nc,.4,.6\n", ",a,b,c\na,-,,\nb,.7,-,\nc,.4,.6,-\n"])
def test_correlations_may_lack_their_diagonal(covey, text):
    Path("matrix.csv").write_text(text)
    expected = np.linalg.eigvalsh([[1, 0.7, 0.4], [0.7, 1, 0.6], [0.4, 0.6, 1]])[::-1]
    assert_allclose(json.loads(covey("pca matrix.csv --covariance --header --json"))["explained_variance"], expected)


def test_a_matrix_is_not_taken_for_rows(covey):
    pd.read_csv(USARRESTS, index_col=0).corr().to_csv("matrix.csv")
    assert "pass --covariance" in covey("pca matrix.csv", 2)


def test_pcr_agrees_with_pls(covey):
    answer = from_r("hitters_pcr")[1]
    result = json.loads(covey("pcr hitters.csv --target Salary --folds 999 --json --curve curve.svg"))
    assert_allclose(result["cv_rmse"], answer["loo"]["rmsep"])
    assert "on 5 components of 19 scaled columns" in covey("pcr hitters.csv --target Salary -n 5 -o out.csv")
    assert_allclose(pd.read_csv("out.csv")["predicted"], answer["by_ncomp"]["5"]["fitted"])
    assert Path("curve.svg").stat().st_size


def test_pcr_predicts_the_rows_that_have_no_target(covey):
    frame = pd.read_csv("hitters.csv")
    frame.loc[[0, 5], "Salary"], frame.loc[7, "Hits"] = np.nan, np.nan
    frame.to_csv("gaps.csv", index=False)
    assert "'Salary' is missing in 2 of 263 rows, first in row 1" in covey("pcr gaps.csv --target Salary", 2)
    covey("pcr gaps.csv --target Salary --drop-missing --no-shuffle -o out.csv")
    rows, X = pd.read_csv("out.csv"), frame.drop(columns="Salary")
    model = PCR().fit(X.drop([0, 5, 7]), frame["Salary"].drop([0, 5, 7]))
    assert_allclose(rows["predicted"].drop(7), model.predict(X.drop(7)))
    assert rows.index[rows["residual"].isna()].tolist() == [0, 5, 7]


def test_ca_takes_counts_however_they_are_laid_out(covey):
    counts, answer = pd.read_csv("hair_eye.csv", index_col=0), from_r("hair_eye_ca")[1]
    long = counts.melt(ignore_index=False, var_name="Eye", value_name="n").reset_index()
    long.to_csv("long.csv", index=False)
    long.loc[long.index.repeat(long["n"]), ["Hair", "Eye"]].to_csv("people.csv", index=False)
    pd.crosstab(long["Hair"], long["Eye"], long["n"], aggfunc="sum", margins=True, margins_name="Total").to_csv(
        "margins.csv"
    )
    counts.set_axis([2020, 2021, 2022, 2023]).rename_axis("year").to_csv("years.csv")
    counts.set_axis([18, 25, 40, 65]).rename_axis("age").to_csv("ages.csv")
    for line in (
        "hair_eye.csv",
        "long.csv --method ca --weights n",
        "people.csv --method ca",
        "margins.csv",
        "years.csv",
        "ages.csv --id age",
    ):
        assert json.loads(covey(f"ca {line} --json"))["chi_square"] == pytest.approx(answer["chi_square"])
    counts.set_axis(["A", "B", "Other", "Other"]).rename_axis("brand").to_csv("brands.csv")
    assert "pass --id 'brand'" in covey("ca brands.csv")
    assert "χ² = 138.3" in covey("ca brands.csv --method ca")
    assert "'age' may name the rows or hold counts" in covey("ca ages.csv", 2)
    assert "holds the totals" in covey("ca margins.csv --method famd", 2)
    assert "pass it as --weights" in covey("ca long.csv")
    assert "χ² = 138.3 on 9 degrees" in covey("ca hair_eye.csv -o out.csv --map map.png --scree s.png")
    assert_same_map(pd.read_csv("out.csv").iloc[:, -3:], answer["rows"]["coord"])
    extra = json.loads(covey("ca hair_eye.csv --supplementary Green --json --map map.png"))["supplementary"]
    assert extra["categories"]["names"] == ["Green"]


@pytest.mark.parametrize("name", ["tea_mca", "survey_famd"])
def test_ca_chooses_the_method_by_the_columns(covey, name):
    answer, table = outside_answer(name)[1], outside_table(f"{name.split('_')[0]}.csv")
    result = json.loads(covey(f"ca {table} --json -o out.csv --map map.png"))
    assert result["method"].lower() == answer["method"]
    assert_allclose(result["eigenvalues"], answer["eig"]["eigenvalues"][:5])
    assert_same_map(pd.read_csv("out.csv").iloc[:, -5:], answer["rows"]["coord"])


def test_mca_of_codes_leaves_out_the_respondents_numbers(covey):
    answers = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 4)), columns=list("abcd"))
    answers.set_axis(answers.index + 1001).to_csv("answers.csv", index_label="respondent")
    assert "--method mca" in covey("ca answers.csv")
    assert "4 columns with 20 levels" in covey("ca answers.csv --method mca")


def test_ca_takes_integers_as_numbers_unless_told(covey):
    assert "Used as numbers: 'year'" in covey("ca penguins.csv")
    typed = BIRDS.astype({"year": "category"})
    for line, model in {
        "--text year": FAMD(5).fit(typed),
        "--method mca --column year --column sex --column island": MCA(5).fit(typed[["year", "sex", "island"]]),
    }.items():
        assert_allclose(json.loads(covey(f"ca penguins.csv {line} --json"))["eigenvalues"], model.eigenvalues_)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pca iris.csv -n many", "--components must be"),
        ("pca iris.csv --varimax", "needs --components"),
        ("pca iris.csv --distances", "needs --output"),
        ("pca iris.csv --supplementary nothing", "no column 'nothing'"),
        ("pca iris.csv --covariance", "table of covariances has a column for each row"),
        ("pca iris.csv --covariance --biplot b.png", "cannot be used together"),
        ("pcr iris.csv --target Species", "'Species' does not hold numbers"),
        ("pcr iris.csv --target nothing", "no column 'nothing'"),
        ("pcr iris.csv --target Petal.Width -n 4", "at most 3 components, not 4"),
        ("pcr iris.csv --target Petal.Width --column Petal.Width", "no numeric column to predict"),
        ("ca hair_eye.csv -n 4", "at most 3 components, not 4"),
        ("ca negative.csv", "Column 'b' is negative in row 2."),
        ("ca blank.csv", "Column 'b' has a missing value (NaN) in row 2; write 0"),
        ("ca iris.csv --method mca", "'Sepal.Length' holds fractions"),
        ("ca iris.csv --method ca --id Petal.Width", "'Species' does not hold counts"),
    ],
)
def test_bad_input(covey, line, cause):
    Path("negative.csv").write_text("name,a,b\nx,1,2\ny,3,-4\nz,5,9\n")
    Path("blank.csv").write_text("name,a,b\nx,1,2\ny,3,\nz,5,9\n")
    assert cause in covey(line, 2)
