"""The commands on odd tables. Each must succeed, or exit with 2 and one printable line."""

import contextlib
import io
import json

from fuzzing.tables import as_csv, rows

from covey import InputError
from covey.cli import main

LINES = [
    "pca TABLE --scale --drop-missing -o out.csv",
    "pca TABLE --impute -n 1 --json",
    "pca TABLE --covariance",
    "pcr TABLE --target a --drop-missing -o out.csv",
    "pcr TABLE --target b --weights a --json",
    "ca TABLE -o out.csv",
    "ca TABLE --method mca --json",
    "kmeans TABLE -k 2 --drop-missing -o out.csv",
    "kmeans TABLE -k 3 --scale --weights a --json",
    "kmeans TABLE -k 2 --metric cosine",
    "tree TABLE -k 2 --drop-missing --newick out.txt -o out.csv",
    "tree TABLE -k 3 --metric gower --json",
    "tree TABLE --divisive --metric correlation --steps",
    "tree TABLE --columns --linkage centroid",
    "tree TABLE --metric precomputed",
]
SLOW_LINES = ["analyze TABLE -o out", "analyze TABLE -o out --target a", "analyze TABLE -o out --method ward -k 2"]


def command(chance, folder):
    table = rows(chance)
    (folder / "TABLE").write_text(as_csv(table), "utf-8")
    line = chance.choice(SLOW_LINES if chance.random() < 0.03 else LINES)
    with contextlib.chdir(folder):
        output = _run(line)
        if line.startswith("analyze"):
            _run("assign out TABLE -o out.csv")
    if "--json" in line:
        json.loads(output, parse_constant=_not_json)


def _not_json(word):
    raise AssertionError(f"JSON has no {word}.")


def _run(line):
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(io.StringIO()) as errors:
        try:
            main(line.split())
        except SystemExit as stop:
            code = stop.code
    assert (output.getvalue() + errors.getvalue()).replace("\n", "").isprintable()
    if code:
        assert (code, output.getvalue()) == (2, "")
        assert errors.getvalue().splitlines()[-1].startswith("Error: ")
        raise InputError(errors.getvalue())
    return output.getvalue()
