import io
import pickle
import random
import zipfile

import numpy as np
import pytest
from storage.examples import EXAMPLES, SAVED, outputs

import covey
from covey import InputError
from covey.storage import VERSION
from covey.storage.archive import read_archive, write_archive

FILES = SAVED / f"v{VERSION}"


def refusal(path):
    with pytest.raises(InputError) as caught:
        covey.load(path)
    message = str(caught.value)
    assert str(path) in message
    assert message.isprintable()
    return message


def with_member(path, name, content, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(FILES / "kmeans.covey") as source, zipfile.ZipFile(path, "w", compression) as archive:
        for member in source.namelist():
            archive.writestr(member, content if member == name else source.read(member))
    return path


def test_other_files_are_not_models(path):
    np.savez(arrays := io.BytesIO(), np.ones(3))
    for content in b"", b"a,b\n1,2\n", pickle.dumps(covey.PCA()), arrays.getvalue():
        path.write_bytes(content)
        assert "is not a Covey model file" in refusal(path)
    assert "it is a folder" in refusal(path.parent)
    assert "no such file" in refusal(path.parent / "absent")


def test_a_truncated_file_is_damaged(path):
    content = (FILES / "pca.covey").read_bytes()
    for length in range(40, len(content), 97):
        path.write_bytes(content[:length])
        assert "is damaged: its end is missing" in refusal(path)


def test_nothing_is_unpacked_or_allocated_on_a_files_word(path):
    assert "compressed" in refusal(with_member(path, "0.npy", bytes(10**7), zipfile.ZIP_DEFLATED))
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    assert "of the size that it claims" in refusal(with_member(path, "0.npy", header.getvalue()))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("covey.json", "{}")
        archive.infolist()[0].file_size = 10**12
    assert "larger than the file" in refusal(path)
    assert "is damaged" in refusal(with_member(path, "covey.json", "[" * 10**5))


def test_an_array_of_objects_is_not_read(path):
    np.save(objects := io.BytesIO(), np.array([{}]))
    assert "not an array of numbers" in refusal(with_member(path, "0.npy", objects.getvalue()))


def test_arrays_from_a_big_endian_machine_load(path):
    document, arrays = read_archive(FILES / "pca.covey")
    write_archive(path, document, {name: array.astype(">f8") for name, array in arrays.items()})
    X = EXAMPLES["pca"]()[1]
    assert outputs(covey.load(path), X) == outputs(covey.load(FILES / "pca.covey"), X)


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [
        ("pca", "version", VERSION + 1, "only a later release"),
        ("pca", "version", "1", "no format version"),
        ("pca", "kind", "json:loads\n", "only a later release"),
        ("pca", "kind", "tree", "its tree has the wrong fields"),
        ("pca", "fields.__class__", 1, "its pca has the wrong fields"),
        ("pca", "fields.parameters.transform", 1, "wrong parameters"),
        ("pca", "fields.fit.axes.components", np.ones((2, 3)), "has 3 variables, not 4"),
        ("pca", "fields.fit.axes.scaling.origin", np.ones(4, np.float32), "'origin' has values"),
        ("pca", "fields.fit.axes.scaling.offset", {"array": "0.npy"}, "'offset' has no array"),
        ("pca_wide", "fields.fit", None, "neither components nor rows"),
        ("pca_imputing", "fields.imputer.noise_shares", np.ones(9), "has 9 components, not 1"),
        ("kmeans", "fields.labels_", np.arange(16), "a label names no cluster"),
        ("mca", "fields.columns", [["x", "y"], None, ["x", "y"]], "not those of its columns"),
        ("tree", "fields.linkage_matrix", np.array([[0, 99, 1, 2.0]]), "does not exist"),
        ("divisive", "fields.coordinates", np.ones((3, 4)), "its rows are not its leaves"),
        ("divisive", "fields.tree.fields.metric", "precomputed", "do not suit its metric"),
        ("divisive", "fields.n_clusters_", 17, "Cannot make 17 clusters"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(name, place, value, message, path):
    document, arrays = read_archive(FILES / f"{name}.covey")
    *parents, last = place.split(".")
    holder = document
    for key in parents:
        holder = holder[key]
    if isinstance(value, np.ndarray):
        arrays["new.npy"], value = value, {"array": "new.npy"}
    holder[last] = value
    write_archive(path, document, arrays)
    assert message in refusal(path)


def test_a_changed_byte_is_noticed_or_changes_nothing(path):
    chance, content, X = random.Random(0), (FILES / "famd.covey").read_bytes(), EXAMPLES["famd"]()[1]
    expected, n_refused = outputs(covey.load(FILES / "famd.covey"), X), 0
    for _ in range(300):
        changed = bytearray(content)
        changed[chance.randrange(len(changed))] ^= 1 << chance.randrange(8)
        path.write_bytes(changed)
        try:
            model = covey.load(path)
        except InputError:
            n_refused += 1
        else:
            assert outputs(model, X) == expected
    assert n_refused > 200
