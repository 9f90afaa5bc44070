"""What the record of every estimator holds: its parameters, its columns and its choice of output."""

import dataclasses
from abc import ABC, abstractmethod
from copy import deepcopy
from numbers import Real
from typing import Annotated, Any, Literal, Self

import numpy as np

from covey.estimator import as_generator
from covey.storage.archive import holds_numbers
from covey.storage.fields import Count, Names, require


@dataclasses.dataclass(frozen=True)
class SavedEstimator(ABC):
    """A field whose name ends in an underscore is copied to and from that attribute. None means that it is absent."""

    parameters: dict[str, Any]
    output: Literal["default", "pandas", "polars"] | None  # of `set_output`
    n_features_in_: Annotated[Count, "columns"]
    feature_names_in_: Annotated[Names, "columns"] | None
    column_labels: Annotated[list[str], "columns"] | None  # if the names were not text

    @classmethod
    def of(cls, model: Any) -> Self:
        require(hasattr(model, "n_features_in_"), "it has not been fitted")
        attributes: dict[str, Any] = {name: getattr(model, name, None) for name in cls._attributes()}
        return cls(
            parameters={name: _as_data(value) for name, value in cls._parameters(model).items()},
            output=getattr(model, "_sklearn_output_config", {}).get("transform"),
            column_labels=getattr(model, "_labels", None),
            **attributes,
            **cls._state(model),
        )

    def restore(self, cls: Any) -> Any:
        require(self.parameters.keys() == cls().get_params().keys(), "it has the wrong parameters")
        model = cls(**self.parameters)
        vars(model).update({name: value for name in self._attributes() if (value := getattr(self, name)) is not None})
        model._labels = self.column_labels
        self._restore_state(model)
        return model.set_output(transform=self.output) if self.output else model

    @classmethod
    def _attributes(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls) if field.name.endswith("_")]

    @classmethod
    def _parameters(cls, model: Any) -> dict[str, Any]:
        return model.get_params(deep=False)

    @classmethod
    @abstractmethod
    def _state(cls, model: Any) -> dict[str, Any]:
        """The values of the other fields."""

    @abstractmethod
    def _restore_state(self, model: Any) -> None:
        """Check the other fields against one another, and set all that follows from them."""


def _as_data(parameter: Any) -> Any:
    if parameter is None or isinstance(parameter, str | Real | np.bool_):
        return parameter
    if isinstance(parameter, list | tuple | range):
        return [_as_data(item) for item in parameter]
    if hasattr(parameter, "__array__") and holds_numbers((array := np.asarray(parameter)).dtype):
        return array
    if isinstance(
        parameter, np.random.Generator | np.random.RandomState | np.random.BitGenerator | np.random.SeedSequence
    ):
        return as_generator(deepcopy(parameter)).integers(2**31)
    # Not the default, with which a new fit would quietly do something else. It refuses this text.
    return f"unsaved {type(parameter).__name__}"
