"""Sums and other figures for each group of rows, with no loop over the groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dataworth.model.checks import Bools, Floats, Ints


@dataclass(frozen=True)
class Groups:
    """`of_row` has each row's group, as a number below `count`. A group may be empty."""

    of_row: Ints
    count: int

    @staticmethod
    def one(rows: int) -> "Groups":
        return Groups(np.zeros(rows, np.int64), 1)

    @cached_property
    def lengths(self) -> Ints:
        return np.bincount(self.of_row, minlength=self.count)

    def only(self, rows: NDArray[Any]) -> "Groups":
        return Groups(self.of_row[rows], self.count)

    def split(self, values: NDArray[Any]) -> "Groups":
        """A part for each distinct value in each group, numbered by group and then by value."""
        distinct, codes = np.unique(values, return_inverse=True)
        parts, of_row = np.unique(self.of_row * distinct.size + codes, return_inverse=True)
        return Groups(of_row, parts.size)

    def count_parts(self, parts: "Groups") -> Ints:
        """How many of the parts from `split` each group has."""
        return np.bincount(parts.first(self.of_row), minlength=self.count)

    def first(self, values: NDArray[Any]) -> NDArray[Any]:
        """The value in each group's first row. An empty group gets any value."""
        rows = np.full(self.count, self.of_row.size - 1)
        np.minimum.at(rows, self.of_row, np.arange(self.of_row.size))
        return values.take(rows)

    def any(self, marks: Bools) -> Bools:
        return np.bincount(self.of_row[marks], minlength=self.count) > 0

    def sum(self, values: NDArray[Any]) -> Floats:
        return np.asarray(np.bincount(self.of_row, values, minlength=self.count), dtype=np.float64)

    def mean(self, values: Floats) -> Floats:
        """No group may be empty."""
        return self.sum(values) / self.lengths

    def max(self, values: Floats) -> Floats:
        """NaN is ignored, and is the result for a group that has nothing else."""
        highest = np.full(self.count, np.nan)
        np.fmax.at(highest, self.of_row, values)
        return highest

    def range(self, values: Floats) -> Floats:
        return self.max(values) + self.max(-values)
