"""The estimators' refusals, in terms of the command's options."""

from collections.abc import Iterator
from contextlib import contextmanager

from covey.cli.neural.request import PARAMETERS, option_for
from covey.errors import InputError

_PHRASES = {f"{parameter} must": f"{option_for(field)} must" for field, parameter in PARAMETERS.items()} | {
    "unlabelled=None or -1": "--unlabelled none or --unlabelled -1",
    "Unknown label type:": "--label must name classes:",
    "use Gaussian units": "use --visible gaussian",
    "use the squared loss": "use --loss squared",
    "fit with Gaussian units": "train with --visible gaussian",
    "a learning rate below": "a --learning-rate below",
    "use the free energy": "leave out --likelihood",
}


@contextmanager
def naming_options() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = str(error)
        for phrase, wording in _PHRASES.items():
            message = message.replace(phrase, wording)
        raise InputError(message) from error
