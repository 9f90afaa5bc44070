import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from covey import RBM, Autoencoder, DeepBeliefNet, KMeans, load, save
from covey.cli.neural.labels import are_labelled, places_among
from covey.errors import InputError
from covey.neural import annealing

# One table and one size of network throughout, since each new shape is compiled.
KINDS = np.arange(48) % 3
CELLS = np.random.default_rng(0).normal(size=(48, 4)) + 3 * np.eye(4)[KINDS]
X = pl.DataFrame(CELLS, ["a", "b", "c", "d"], orient="row")
SMALL = "--hidden 3 --epochs 2"


@pytest.fixture(autouse=True)
def _files(covey):
    X.with_columns(kind=KINDS).write_csv("rows.csv")


def saved_net(labels=KINDS, cells=X):
    save(net := DeepBeliefNet((3,), n_epochs=2).fit(cells, labels), "net.covey")
    return net


def test_a_file_of_codes_of_codes_still_gives_the_model_its_own_columns(covey):
    X.rename({"a": "code0"}).write_csv("codes.csv")
    covey(f"autoencoder codes.csv {SMALL} --save m.covey -o first.csv")
    covey("autoencoder first.csv --model m.covey -o second.csv")
    assert_array_equal(pl.read_csv("second.csv")["code1"], pl.read_csv("first.csv")["code1"])


def test_an_autoencoder_gives_the_librarys_codes(covey):
    line = f"autoencoder rows.csv --label kind {SMALL} --learning-rate 0.02 --weight-decay 0 --no-scale --seed 4"
    text = covey(f"{line} --activation tanh --tied --save m.covey --reconstruct -o out.csv")
    parameters = {"learning_rate": 0.02, "weight_decay": 0, "scale": False, "activation": "tanh", "tied": True}
    model, rows = Autoencoder((3,), n_epochs=2, random_state=4, **parameters).fit(X), pl.read_csv("out.csv")
    assert text.startswith(str(model.summary()))
    assert "not saved" not in text
    assert_array_equal(load("m.covey").transform(X), model.transform(X))
    assert_allclose(rows["code0", "code1", "code2"], model.transform(X))
    assert_allclose(rows["reconstruction_error"], model.reconstruction_error(X))
    assert_allclose(rows.select("^reconstructed_.$"), model.inverse_transform(model.transform(X)))


def test_an_rbm_gives_the_librarys_likelihood_from_one_annealing(covey, monkeypatch):
    runs, anneal = [], annealing.log_partition

    def short_run(machine, n_chains, n_steps, generator):
        runs.append(n_steps)
        return anneal(machine, n_chains, min(n_steps, 20), generator)

    monkeypatch.setattr(annealing, "log_partition", short_run)
    result = json.loads(covey(f"rbm rows.csv --ignore kind {SMALL} --likelihood -o out.csv --json"))
    assert sum(n_steps > 1 for n_steps in runs) == 1
    model, rows = RBM(3, n_epochs=2).fit(X), pl.read_csv("out.csv")
    assert result["notes"] == ["The model was not saved; --save FILE keeps it."]
    assert_allclose(result["loss_curve"], model.loss_curve_)
    assert_allclose(rows["hidden0", "hidden1", "hidden2"], model.transform(X))
    assert_allclose(rows["free_energy"], model.free_energy(X))
    assert_allclose(rows["log_likelihood"], model.score_samples(X))
    assert_allclose(rows["log_likelihood_se"], model.log_partition().standard_error)
    imagined = pl.read_csv(io.StringIO(covey(f"rbm rows.csv --ignore kind {SMALL} --generate 2")))
    assert imagined.columns == X.columns
    assert_allclose(imagined, model.generate(2))


@pytest.mark.parametrize(("gap", "option"), [(None, ""), (-1, ""), (9, "--unlabelled 9")])
def test_a_net_trains_on_rows_without_a_label(covey, gap, option):
    X.with_columns(kind=pl.Series([gap] * 3 + KINDS[3:].tolist())).write_csv("some.csv")
    result = json.loads(covey(f"dbn some.csv --label kind {SMALL} {option} --codes -o out.csv --save m.covey --json"))
    net, rows = saved_net(labels := [None] * 3 + KINDS[3:].tolist()), pl.read_csv("out.csv")
    assert (result["rows"], result["n_labelled"], result["classes"]) == (48, 45, [0, 1, 2])
    assert (result["training_accuracy"], result.get("accuracy")) == (net.score(X, labels), None)
    assert_array_equal(rows["predicted"], net.predict(X))
    assert_allclose(rows.select("^probability_.$"), net.predict_proba(X))
    assert_allclose(rows.select("^code.$"), net.transform(X))
    again = json.loads(covey("dbn some.csv --label kind --model m.covey --json"))
    assert (again["accuracy"], again["n_scored"]) == (result["training_accuracy"], 45)


def test_columns_are_found_by_name_and_rows_keep_their_place(covey):
    net = saved_net(np.array(["x", "y", "z"])[KINDS])
    mixed = X.select("d", "c", "b", A="a", extra=1)
    pl.concat([mixed.clear(1).with_columns(extra=1), mixed]).write_csv("new.csv")
    rows = pl.read_csv(io.StringIO(covey("dbn new.csv --model net.covey --drop-missing")))
    assert rows.columns[:6] == [*mixed.columns, "predicted"]
    assert rows["predicted"].to_list() == [None, *net.predict(X)]
    assert "--drop-missing" in covey("dbn new.csv --model net.covey", 2)
    assert "The model uses 'b'" in covey("dbn new.csv --model net.covey --label b", 2)
    X.drop("c").write_csv("new.csv")
    assert "lacks the column 'c'" in covey("dbn new.csv --model net.covey", 2)


def test_names_that_look_like_patterns_are_only_names(covey):
    names = ["*", "^b$", "class", "d"]
    Path("odd.csv").write_text(",".join(names) + ",^k$\n,,,,1\n" + Path("rows.csv").read_text().partition("\n")[2])
    rows = pl.read_csv(io.StringIO(covey(f"dbn odd.csv --label ^k$ --drop-missing {SMALL} --generate 2 --save m")))
    assert rows.columns == [*names, "^k$"]
    assert covey("dbn --model m --generate 2").startswith("*,^b$,class,d,class (2)\n")
    assert "of 48 labelled rows" in covey("dbn odd.csv --model m --label ^k$ --drop-missing --reconstruct -o out.csv")


def test_a_model_without_names_goes_by_position(covey):
    net = saved_net(None, CELLS)
    results = json.loads(covey("dbn rows.csv --model net.covey --ignore kind --json"))["results"]
    assert_allclose(pl.DataFrame(results), net.transform(CELLS))
    assert "takes 4 columns in order, but the table gives 5" in covey("dbn rows.csv --model net.covey", 2)
    assert "trained with labels" in covey("dbn --model net.covey --generate 1 --class 1", 2)


@pytest.mark.parametrize(
    ("classes", "typed"),
    [([7, 8, 9], ["007", "8", "9"]), (["007", "08", "9"], [7, 8, 9]), ([0.0, 1.0, 2.0], [0, 1, 2])],
)
def test_accuracy_does_not_depend_on_how_a_file_types_its_labels(covey, classes, typed):
    net = saved_net(labels := np.array(classes)[KINDS])
    X.with_columns(kind=np.array(typed)[KINDS]).write_csv("new.csv")
    assert json.loads(covey("dbn new.csv --model net.covey --label kind --json"))["accuracy"] == net.score(X, labels)


def test_labels_match_by_spelling_and_then_by_meaning():
    assert places_among(["TRUE", "false", "maybe", None], [False, True]).tolist() == [1, 0, -1, -1]
    assert places_among([True, 0], ["false", "true"]).tolist() == [1, 0]
    assert places_among(["7", "007", "07"], ["007", "7"]).tolist() == [1, 0, -1]
    assert places_among([2**60 + 1], [2**60]).tolist() == [-1]
    assert are_labelled([-1, 1, None], [-1, 1], "auto").tolist() == [True, True, False]
    with pytest.raises(InputError, match="--text"):
        places_among([1.1], ["1.1", "1.10"])


def test_a_class_of_one_row_is_named(covey):
    X.with_columns(kind=pl.Series(["<b>yes</b>", "no"] + ["yes", "no"] * 23)).write_csv("slip.csv")
    assert "slips in the labels: '<b>yes</b>'." in covey(f"dbn slip.csv --label kind {SMALL}")


def test_an_unknown_label_counts_as_wrong(covey):
    saved_net()
    X.with_columns(kind=5).write_csv("new.csv")
    text = covey("dbn new.csv --model net.covey --label kind -o out.csv")
    assert "Accuracy on this table: 0.0%" in text
    assert "no such class: '5', in 48 rows" in text


def test_imagined_rows_are_the_librarys(covey):
    net = saved_net()
    covey("dbn --model net.covey --generate 2 --class 1 --seed 5 -o one.csv")
    assert_allclose(pl.read_csv("one.csv")[X.columns], net.generate(1, 2, random_state=5))
    every = pl.read_csv(io.StringIO(covey("dbn --model net.covey --generate 2")))
    assert every["class"].to_list() == [0, 0, 1, 1, 2, 2]
    assert_allclose(every[:2, :4], net.generate(0, 2))
    assert "There is no class '7'" in covey("dbn --model net.covey --generate 2 --class 7", 2)


def test_every_picture_is_saved(covey):
    saved_net()
    names = ["loss", "filter", "reconstruction", "code", "imagined"]
    plots = " ".join(f"--{name}-plot {name}.svg" for name in names)
    covey(f"dbn rows.csv --model net.covey --label kind --shape 2x2 {plots}")
    pictures = {name: Path(f"{name}.svg").read_text() for name in names}
    assert "kind" in pictures["code"]
    assert all("<image" in pictures[name] for name in ("filter", "reconstruction", "imagined"))


def test_a_model_of_another_kind_names_its_command(covey):
    saved_net()
    save(KMeans(2).fit([[0], [1], [5]]), "kmeans.covey")
    assert "`covey dbn TABLE --model" in covey("rbm rows.csv --model net.covey", 2)
    assert "`covey dbn TABLE --model" in covey("assign net.covey rows.csv", 2)
    assert "holds a KMeans, not an autoencoder" in covey("autoencoder --model kmeans.covey", 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dbn --generate 3", "Give a TABLE"),
        ("dbn rows.csv --model m --weight-decay 0", "--weight-decay is for training"),
        ("rbm rows.csv --model m --no-persistent", "--no-persistent is for training"),
        ("rbm rows.csv --model m --generate 1", "takes no TABLE"),
        ("dbn --model m --code-plot c.png", "--code-plot needs a TABLE"),
        ("dbn --model m -o out.csv", "--output needs a TABLE"),
        ("dbn rows.csv --codes", "--codes needs --output"),
        ("dbn rows.csv --dropout 0", "--dropout needs --label"),
        ("dbn rows.csv --patience 3", "--patience needs --early-stopping"),
        ("dbn rows.csv --label kind --class 1", "--class needs --generate"),
        ("dbn rows.csv --label kind --generate 1 --class 7", "There is no class '7'"),
        ("dbn rows.csv --label knid", "no column 'knid'"),
        ("dbn rows.csv --hidden 3,0", "--hidden must be sizes"),
        ("rbm rows.csv --hidden 3,3", "--hidden must be one size"),
        ("rbm rows.csv --shape 2x2 --filter-plot f.png", "4 pixels, but the model takes 5 columns"),
        ("rbm rows.csv --save rows.csv", "the table being read"),
        ("rbm rows.csv --save nowhere/m.covey", "its folder does not exist"),
        ("rbm rows.csv --save out.csv -o out.csv", "the same file"),
        ("rbm rows.csv --loss-plot loss.txt", "must end in"),
        ("rbm penguins.csv --model rows.csv -o rows.csv", "the model being read"),
    ],
)
def test_mistakes_are_refused_before_training(covey, monkeypatch, line, message):
    for estimator in RBM, DeepBeliefNet:
        monkeypatch.setattr(estimator, "fit", lambda *_: pytest.fail("trained"))
    error = covey(line, 2)
    assert message in error
    assert error.count("\n") == 1


def test_the_estimators_refusals_speak_of_options(covey):
    assert "--learning-rate must be" in covey("rbm rows.csv --learning-rate 0", 2)
    assert "--visible gaussian" in covey("rbm rows.csv --visible bernoulli", 2)
    assert "--label must name classes" in covey("dbn rows.csv --label a", 2)
    X.with_columns(kind=KINDS - 1).write_csv("signs.csv")
    assert "--unlabelled none" in covey("dbn signs.csv --label kind", 2)
    assert "3 classes from 48" in covey(f"dbn signs.csv --label kind {SMALL} --unlabelled none")


def test_without_jax_the_install_command_comes_before_the_table(python):
    code = """
import sys
sys.modules["jax"], sys.stderr = None, sys.stdout
from covey.cli import main
for command in "autoencoder", "rbm", "dbn":
    try:
        main([command, "absent.csv"])
    except SystemExit as stop:
        assert stop.code == 2
"""
    lines = [line for line in python(code).splitlines() if line]
    assert len(lines) == 3
    assert all("pip install" in line and "[neural]" in line for line in lines)
