"""Damaged model files and linkage matrices. Each must be refused, or give something that can be used."""

import contextlib
import functools
from copy import deepcopy

import numpy as np
from fuzzing.damage import damaged
from storage.examples import EXAMPLES, ROWS, SAVED, outputs

import covey
from covey.storage.archive import read_archive, write_archive

FILES = sorted(SAVED.glob("v*/*.covey"))
NUMBERS = [0, -1, 1, 2, 3, 15, 16, 17, 30, 31, 2**31, -(2**31), 0.5, 1e-320, 1e300, np.inf, np.nan]
VALUES = [*NUMBERS[:-2], 10**30, None, True, {"float": "nan"}, "", "gower", "cosine", [], ["a"], {}, {"array": "1.npy"}]
CHANGES = [
    lambda array: array[:-1],
    lambda array: array[::-1],
    lambda array: array[..., :0],
    lambda array: array[..., 1:],
    lambda array: array[None],
    lambda array: array.T,
    np.asfortranarray,
    lambda array: np.concatenate([array, array]),
    lambda array: array.astype(np.int8),
    lambda array: array.astype(np.uint64),
    lambda array: array.astype(np.float32),
    lambda array: array * np.nan,
    lambda array: array * 0,
    lambda array: array * 1e300,
    lambda array: array + 1000.0 if array.dtype.kind == "f" else array + 100,
    lambda array: -1.0 - array,
]


def model(chance, folder):
    """Most changes come with sound checksums, so that they reach the fields."""
    file, path = chance.choice(FILES), folder / "model.covey"
    document, arrays = read_archive(file)
    for _ in range(chance.choice([1, 1, 1, 2, 3])):
        if chance.random() < 0.4:
            holder, key = chance.choice(list(_places(document)))
            holder[key] = deepcopy(chance.choice(VALUES))
        else:
            key = chance.choice(list(arrays))
            arrays[key] = _changed(chance, arrays[key])
    write_archive(path, document, arrays)
    if chance.random() < 0.1:
        path.write_bytes(damaged(chance, path.read_bytes()))
    loaded, X = covey.load(path), _rows(file.stem)
    uses = [lambda: outputs(loaded, X), lambda: covey.save(loaded, path)]
    uses += [lambda: repr(loaded.summary())] * hasattr(loaded, "summary")
    uses += [lambda: loaded.recut(2).predict(X)] * hasattr(loaded, "recut")
    uses += [lambda: loaded.partial_fit(X)] * (hasattr(loaded, "partial_fit") and not hasattr(loaded, "history_"))
    for use in uses:
        with contextlib.suppress(ValueError):  # such as for rows that lack a renamed column
            use()


def linkage(chance, folder):
    matrix = covey.linkage(ROWS, chance.choice(["single", "ward", "centroid"]))
    for _ in range(chance.choice([1, 1, 2, 5])):
        matrix = _changed(chance, matrix)
    tree = covey.Tree(matrix)
    count = chance.randint(1, tree.n_leaves)
    assert len(set(tree.cut(count))) == count
    assert len(tree.cut(height=chance.uniform(0, 100))) == tree.n_leaves
    assert sorted(tree.leaf_order) == list(range(tree.n_leaves))
    assert set(tree.cophenetic_distances()) == set(tree.heights)
    assert tree.newick().count("(") == tree.n_leaves - 1
    assert not abs(tree.cophenetic_correlation(ROWS)) > 1


@functools.cache
def _rows(name):
    return EXAMPLES[name]()[1]


def _places(data):
    for key in data if isinstance(data, dict) else range(min(2, len(data))) if isinstance(data, list) else ():
        yield data, key
        yield from _places(data[key])


def _changed(chance, array):
    if not array.ndim or not array.size:
        return array
    if chance.random() < 0.4:
        return chance.choice(CHANGES)(array)
    array = array.copy()
    new = chance.choice([np.array(chance.choice(NUMBERS)).astype(array.dtype), chance.choice(array.flat)])
    array.flat[chance.randrange(array.size)] = new
    return array
