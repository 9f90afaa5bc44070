"""From each format version to the next. A step changes the document in place."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from covey.compute.rows import Array


def _to_second(document: dict[str, Any], arrays: dict[str, Array]) -> None:
    """A model of a stream has no labels, so it stores the counts that they gave; and a tree may be approximate."""
    for kind, fields in list(_models(document)):
        if kind == "kmeans":
            fields["n_samples_"] = len(arrays[fields["labels_"]["array"]])
        elif kind == "segments":
            labels = arrays[fields["labels"]["array"]]
            fields["sizes"] = [int(np.count_nonzero(labels == number)) for number in range(len(fields["names"][:128]))]
        elif kind == "tree":
            fields["is_approximate"] = False
        elif kind in ("agglomerative", "divisive"):
            fields["leaf_of_row"] = None
            fields["parameters"] |= {"n_micro_clusters": None} if kind == "agglomerative" else {}


def _to_third(document: dict[str, Any], arrays: dict[str, Array]) -> None:
    """K-means has a metric, and segments know which columns of a workbook held fractions."""
    for kind, fields in list(_models(document)):
        if kind == "kmeans":
            fields["parameters"] |= {"metric": "euclidean"}
        elif kind == "segments":
            fields["reading"] |= {"fractions": []}


def _models(data: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every stored model, also inside another."""
    if isinstance(data, dict):
        if data.keys() == {"kind", "fields"} and isinstance(data["fields"], dict):
            yield data["kind"], data["fields"]
        for value in data.values():
            yield from _models(value)


# By the version that they start from.
STEPS: dict[int, Callable[[dict[str, Any], dict[str, Array]], None]] = {1: _to_second, 2: _to_third}
