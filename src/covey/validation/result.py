"""What the results of tests and comparisons share."""

from abc import ABC, abstractmethod

from covey.summary import Summary


class Summarised(ABC):
    """Shows itself as its summary, in a terminal and in a notebook."""

    @abstractmethod
    def summary(self) -> Summary: ...

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
