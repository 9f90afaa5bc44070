"""The parts that the records of all decompositions share. Their "variables" are the columns after any coding."""

from dataclasses import dataclass
from typing import Annotated, Self

from covey.compute.rows import Array
from covey.decomposition.centring import Mean
from covey.decomposition.solvers import Decomposition, Standardisation
from covey.storage.fields import Amount, Count, Finite, NonNegative, Positive, require


@dataclass(frozen=True)
class Scaling:
    origin: Annotated[Finite, "variables"]  # the mean is origin + offset
    offset: Annotated[Finite, "variables"]
    total_weight: Amount
    n_rows: Count
    n_repeated_rows: Amount
    divisor: Amount
    scale: Annotated[Positive, "variables"]
    variances: Annotated[NonNegative, "variables"]
    rounding_variances: Annotated[NonNegative, "variables"]

    @classmethod
    def of(cls, columns: Standardisation) -> Self:
        (origin, offset, weight), n_rows, n_repeated, divisor, scale, variances, noise = columns
        return cls(origin, offset, weight, n_rows, float(n_repeated), divisor, scale, variances, noise)

    def restore(self, n_variables: int) -> Standardisation:
        require(len(self.scale) == n_variables, "its means are not those of its columns")
        require(self.total_weight and self.divisor and self.n_repeated_rows >= self.n_rows, "its rows have no weight")
        mean = Mean(self.origin, self.offset, self.total_weight)
        return Standardisation(
            mean, self.n_rows, self.n_repeated_rows, self.divisor, self.scale, self.variances, self.rounding_variances
        )


@dataclass(frozen=True)
class Axes:
    scaling: Scaling
    components: Annotated[Finite, "components", "variables"]
    variances: Annotated[NonNegative, "components"]
    next_variances: Annotated[NonNegative, "further components"]

    @classmethod
    def of(cls, columns: Standardisation, components: Array, known_variances: Array) -> Self:
        count = len(components)
        return cls(Scaling.of(columns), components, known_variances[:count], known_variances[count:])

    def restore(self, n_variables: int, variance_left: float = 0.0) -> Decomposition:
        require(1 <= len(self.components) <= n_variables, "it has too few or too many components")
        columns = self.scaling.restore(n_variables)
        return Decomposition(columns, self.variances, self.components, self.next_variances, variance_left)
