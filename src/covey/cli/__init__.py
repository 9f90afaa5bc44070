"""The `covey` command. Each subcommand imports the library only when it runs, so that --help is quick."""

import io
import os
import sys
import warnings
from contextlib import nullcontext
from typing import Annotated, NoReturn

import typer

from covey import __version__
from covey.cli.analyze import analyze
from covey.cli.assign import assign
from covey.cli.ca import ca
from covey.cli.kmeans import kmeans
from covey.cli.neural import autoencoder, dbn, rbm
from covey.cli.pca import pca
from covey.cli.pcr import pcr
from covey.cli.process import owning_the_process
from covey.cli.tree import tree
from covey.errors import InputError, MissingExtraError
from covey.text import printable

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (analyze, assign, pca, pcr, ca, kmeans, tree, autoencoder, rbm, dbn):
    app.command(no_args_is_help=True)(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"covey {__version__}")
        raise typer.Exit


@app.callback()
def _covey(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find the structure in a table."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot encode
    try:
        with owning_the_process() if arguments is None else nullcontext(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell(f"Warning: {message}")
            try:
                app(arguments, prog_name="covey")
            finally:
                _flush()
    except (InputError, MissingExtraError) as error:
        _fail(str(error))
    except OSError as error:
        if "Broken pipe" in str(error):  # a reader such as `head` has seen enough; Polars gives no error number
            sys.exit(1)
        _fail(": ".join(map(str, filter(None, [error.filename, error.strerror or error]))) + ".")
    except MemoryError:
        _fail("The table does not fit in memory.")


def _flush() -> None:
    """Python would do it at exit, and answer a closed pipe or a full disk with a traceback."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def _fail(message: str) -> NoReturn:
    _tell(f"Error: {message}")
    sys.exit(2)
