"""What an analysis was asked to do."""

from dataclasses import dataclass
from numbers import Integral

from covey.errors import InputError
from covey.estimator import require_choice, require_count
from covey.findings.encoding import ENCODINGS
from covey.findings.methods import METHODS
from covey.tables.choices import Choices

_MOST_SEGMENTS = 50


@dataclass(frozen=True)
class Settings:
    choices: Choices
    n_clusters: int | None
    method: str
    encoding: str
    seed: int

    def __post_init__(self) -> None:
        if self.n_clusters is not None and not 2 <= require_count("n_clusters", self.n_clusters) <= _MOST_SEGMENTS:
            raise InputError(f"The number of clusters must be from 2 to {_MOST_SEGMENTS}, not {self.n_clusters}.")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"The seed must be a whole number from 0 up, not {self.seed!r}.")
        require_choice("method", self.method, METHODS)
        require_choice("encoding", self.encoding, ENCODINGS)
