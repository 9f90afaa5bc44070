"""Model files, and the command that uses each kind."""

from pathlib import Path
from typing import Any

from covey.errors import InputError
from covey.storage import load

# By class name, since importing the neural classes needs their extra.
_USES = {
    "SegmentModel": ("assign", "the segments of `covey analyze`"),
    "Autoencoder": ("autoencoder", "an autoencoder"),
    "RBM": ("rbm", "an RBM"),
    "DeepBeliefNet": ("dbn", "a deep belief net"),
}


def load_for(command: str, path: Path) -> Any:
    """The model in the file, if it is of the kind that `command` uses."""
    model = load(path)
    kind = type(model).__name__
    user, held = _USES.get(kind, (None, f"a {kind}"))
    if user != command:
        form = "assign MODEL TABLE" if user == "assign" else f"{user} TABLE --model MODEL"
        advice = f"use `covey {form}`" if user else "read it in Python with covey.load"
        raise InputError(f"{path} holds {held}, not {dict(_USES.values())[command]}; {advice}.")
    return model
