"""Records to JSON and arrays by their values, and back by their annotations.

A field may be annotated as:

- None, bool, int, float (NaN and infinity too), str or a Literal; or Any, for those, arrays and lists of them;
- `Array`, of numbers or booleans; or `Names`, for an object array of text;
- list[…] or dict[str, …];
- a dataclass, of which the fields with `init=False` are not stored;
- a kind, or a base class of kinds;
- a union of those, in which dataclasses are told apart by the names of their fields.

`Annotated` adds checks. A function must hold for the value. Text names a size: that of each axis of an array, the
length of a list, or an int itself, as in `Annotated[Array, "clusters", "columns"]`. Sizes of one name must agree
throughout a kind, but a name that is first met within a list, dict or union holds only there.
"""

import dataclasses
import math
from functools import cache
from numbers import Integral, Real
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from covey.compute.rows import Array
from covey.storage.archive import holds_numbers
from covey.storage.kinds import KINDS, kind_of

Names = NDArray[np.object_]
Floats = Annotated[Array, lambda array: array.dtype == np.float64]
Finite = Annotated[Floats, lambda array: np.isfinite(array).all()]
NonNegative = Annotated[Finite, lambda array: (array >= 0).all()]
Positive = Annotated[Finite, lambda array: (array > 0).all()]
Amount = Annotated[float, lambda number: 0 <= number < math.inf]
Count = Annotated[int, lambda number: 1 <= number < 2**63]

_PLAIN = {NoneType, bool, int, str}
_ANY = bool | int | float | str | Array | list[Any] | None
_NOT_FINITE = [{"float": "nan"}, {"float": "inf"}, {"float": "-inf"}]  # JSON has no numbers for these


def require(is_sound: object, problem: str) -> None:
    if not is_sound:
        raise ValueError(problem)


class Writer:
    """Turns a model into JSON data, and collects the arrays that the data refers to."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}

    def write(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, np.bool_ | np.str_ | np.integer):
            return value.item()
        if isinstance(value, Integral):
            return int(value)
        if isinstance(value, Real):
            return float(value) if math.isfinite(value) else {"float": str(float(value))}
        if isinstance(value, np.ndarray):
            return self._array(value) if holds_numbers(value.dtype) else self.write(value.tolist())
        if isinstance(value, list | tuple):
            return [self.write(item) for item in value]
        if isinstance(value, dict):
            require(all(isinstance(key, str) for key in value), "it holds a dict whose keys are not text")
            return {key: self.write(item) for key, item in value.items()}
        if kind := kind_of(type(value)):
            record = KINDS[kind].record
            return {"kind": kind, "fields": self._fields(resolve_name(record).of(value) if record else value)}
        require(dataclasses.is_dataclass(value), f"it holds an object of type {type(value).__name__}")
        return self._fields(value)

    def _fields(self, record: Any) -> dict[str, Any]:
        return {name: self.write(getattr(record, name)) for name in _hints(record.__class__)}

    def _array(self, array: Array) -> dict[str, str]:
        self.arrays[name := f"{len(self.arrays)}.npy"] = array
        return {"array": name}


class Reader:
    """Builds a model from JSON data and arrays that may hold anything."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._unused = dict(arrays)  # each serves once, so that a small file cannot ask for much work

    def read(self, data: Any, hint: Any, where: str, sizes: dict[str, int]) -> Any:
        """`where` names the field in messages, and `sizes` has the named sizes that have been met."""
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            return _checked(self.read(data, arguments[0], where, sizes), arguments[1:], where, sizes)
        if options := _options(hint):
            matches = [option for option in options if _fits(data, option)]
            require(matches, f"{where} has the wrong type")
            require(len(matches) == 1 or not isinstance(data, dict), f"{where} could be of more than one type")
            return self.read(data, matches[0], where, dict(sizes))
        require(_fits(data, hint), f"{where} has the wrong type or the wrong fields")
        if hint == Names:
            return np.array(self.read(data, list[str], where, sizes), dtype=object)
        if origin is list:
            if arguments[0] is str and set(map(type, data)) <= {str}:  # there may be a name for each of many rows
                return data
            return [self.read(item, arguments[0], where, dict(sizes)) for item in data]
        if origin is dict:
            return {key: self.read(item, arguments[1], where, dict(sizes)) for key, item in data.items()}
        if hint is float:
            return float(data["float"] if isinstance(data, dict) else data)
        if not isinstance(data, dict):
            return data
        if origin is get_origin(Array):
            require(data["array"] in self._unused, f"{where} has no array")
            return self._unused.pop(data["array"])
        return self._record(data, hint, sizes) if _is_part(hint) else self._model(data["kind"], data["fields"])

    def _model(self, name: str, data: Any) -> Any:
        kind = KINDS[name]
        cls = resolve_name(kind.record or kind.model)
        require(isinstance(data, dict) and data.keys() == _hints(cls).keys(), f"its {name} has the wrong fields")
        record = self._record(data, cls, {})
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            return record.restore(resolve_name(kind.model)) if kind.record else record

    def _record(self, data: dict[str, Any], cls: type, sizes: dict[str, int]) -> Any:
        return cls(**{name: self.read(data[name], hint, repr(name), sizes) for name, hint in _hints(cls).items()})


@cache
def _hints(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(cls) if field.init}


def _options(hint: Any) -> tuple[Any, ...]:
    """Those of a union, and none for another type."""
    return get_args(_ANY) if hint is Any else get_args(hint) if get_origin(hint) in (Union, UnionType) else ()


def _is_part(hint: Any) -> bool:
    """Whether it is a dataclass that is stored without a kind."""
    return dataclasses.is_dataclass(hint) and isinstance(hint, type) and kind_of(hint) is None


def _fits(data: Any, hint: Any) -> bool:
    """Whether `data` has the outward form of the type, whatever is inside."""
    origin = get_origin(hint)
    if origin is Annotated:
        return _fits(data, get_args(hint)[0])
    if options := _options(hint):
        return any(_fits(data, option) for option in options)
    if origin is Literal:
        return any(type(data) is type(value) and data == value for value in get_args(hint))
    if hint is float:
        return type(data) in (int, float) or data in _NOT_FINITE
    if hint in _PLAIN or hint == Names or origin in (list, dict):
        return type(data) is (list if hint == Names else origin or hint)
    if not isinstance(data, dict):
        return False
    if origin is get_origin(Array):
        return data.keys() == {"array"}
    if _is_part(hint):
        return data.keys() == _hints(hint).keys()
    is_kind = data.keys() == {"kind", "fields"} and data["kind"] in KINDS
    return is_kind and issubclass(resolve_name(KINDS[data["kind"]].model), hint)


def _checked(value: Any, checks: tuple[Any, ...], where: str, sizes: dict[str, int]) -> Any:
    if names := [check for check in checks if isinstance(check, str)]:
        shape = value.shape if isinstance(value, np.ndarray) else (value if isinstance(value, int) else len(value),)
        require(len(shape) == len(names), f"{where} has the wrong number of axes")
        for name, size in zip(names, shape, strict=True):
            require(sizes.setdefault(name, size) == size, f"{where} has {size:,} {name}, not {sizes[name]:,}")
    require(all(check(value) for check in checks if callable(check)), f"{where} has values that it cannot have")
    return value
