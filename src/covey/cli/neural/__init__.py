"""`covey autoencoder`, `covey rbm` and `covey dbn`. They differ only in their model and in a few options."""

import inspect
from collections.abc import Callable
from typing import Any

from covey.cli.neural.clashes import refuse_clashes
from covey.cli.neural.request import Request
from covey.cli.status import showing_progress

_OWN_OPTIONS = {
    "autoencoder": {"activation", "tied", "loss"},
    "rbm": {"gibbs_steps", "persistent", "likelihood", "generate", "imagined_plot"},
    "dbn": {
        "pretraining_epochs",
        "dropout",
        "sam_radius",
        "unlabelled",
        "codes",
        "generate",
        "classes",
        "imagined_plot",
    },
}


def _command(name: str, description: str) -> Callable[..., None]:
    """A function whose signature, which Typer reads, has the fields of `Request` that apply to this model."""

    def command(**given: Any) -> None:
        request = Request(command=name, **given)
        refuse_clashes(request)
        with showing_progress():
            from covey.cli.neural.work import carry_out

            outcome = carry_out(request)
        outcome.print()

    foreign = {"command"}.union(*_OWN_OPTIONS.values()) - _OWN_OPTIONS[name]
    offered = [field for field in inspect.signature(Request).parameters.values() if field.name not in foreign]
    command.__name__, command.__doc__ = name, description
    command.__signature__ = inspect.Signature(offered)  # type: ignore[attr-defined]
    return command


autoencoder = _command(
    "autoencoder",
    """Squeeze the numeric columns into a short code.

    Trains an autoencoder on TABLE, or with --model uses a saved one. Each row gets its code and reconstruction error.
    """,
)
rbm = _command(
    "rbm",
    """Model the rows with a restricted Boltzmann machine.

    Trains on TABLE, or with --model uses a saved machine. Each row gets its hidden probabilities and free energy.
    """,
)
dbn = _command(
    "dbn",
    """Classify, encode or imagine rows with a deep belief net.

    Trains on TABLE, or with --model uses a saved net. Each row gets its class and probabilities, or from a net without
    labels its code. Rows with an empty --label still take part in pretraining.
    """,
)
