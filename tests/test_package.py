import covey


def test_importing_and_asking_for_help_load_nothing_heavy(python):
    code = """
import contextlib, io, sys
import covey, covey.cli
for command in "", "analyze", "assign", "pca", "pcr", "ca", "kmeans", "tree", "autoencoder", "rbm", "dbn":
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()) as text:
        covey.cli.main([*command.split(), "--help"])
    assert "Usage" in text.getvalue()
print([name for name in ("numba", "sklearn", "numpy", "polars", "matplotlib") if name in sys.modules])
"""
    assert python(code) == "[]"


def test_every_public_name_loads():
    assert all(getattr(covey, name).__doc__ for name in covey.__all__)
    assert not hasattr(covey, "nothing")
