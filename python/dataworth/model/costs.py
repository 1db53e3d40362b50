"""Prices."""

import math
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.arrays import Floats, as_amount
from dataworth.model.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Costs:
    """What things cost, all in one currency.

    Args:
        per_example: One more labelled example.
        per_error: One wrong prediction; for a loss that is no rate, one unit of it on one prediction.
        predictions: How many predictions the model will make in its life.
        per_cpu_second: One second of training.
        per_order: The fixed fee, or trouble, of placing an order.

    A plan for a `goal_error` needs neither `per_error` nor `predictions`.
    """

    per_example: float
    per_error: float | None = None
    predictions: float | None = None
    per_cpu_second: float = 0.0
    per_order: float = 0.0

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if value is not None or each.default is not None:
                object.__setattr__(self, each.name, as_amount(each.name, value))
        if self.prices_errors and math.isinf(self.stake):
            raise InputError("per_error times predictions is too large to compute with. Use a larger unit.")

    @property
    def prices_errors(self) -> bool:
        return self.per_error is not None and self.predictions is not None

    @property
    def stake(self) -> float:
        """What the errors would cost at a loss of 1: `per_error` times `predictions`."""
        if self.per_error is None or self.predictions is None:
            raise InputError(
                "Weighing errors against examples takes both per_error and predictions. "
                "Give both, or plan for a goal_error instead."
            )
        return self.per_error * self.predictions

    def order_cost(self, examples: ArrayLike) -> Floats:
        """What one order of so many examples costs, with its fee. Ordering none is free."""
        count = np.asarray(examples, dtype=np.float64)
        return np.where(count > 0, count * self.per_example + self.per_order, 0.0)


@dataclass(frozen=True, kw_only=True)
class CostItems:
    """A total cost, itemised."""

    owned_examples: float
    new_examples: float
    order_fees: float
    cpu: float
    errors: float

    @property
    def total(self) -> float:
        return self.owned_examples + self.new_examples + self.order_fees + self.cpu + self.errors
