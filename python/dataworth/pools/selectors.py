"""The selector protocol, its input, and the built-in selectors."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.checks import Floats, Ints
from dataworth.model.protocols import Task

if TYPE_CHECKING:
    from dataworth.pools.candidates import Candidates


@dataclass(frozen=True, kw_only=True)
class SelectionState:
    """The information that a selector gets when it chooses rows.

    Nothing is trained or copied until the selector uses the property that needs it.

    Attributes:
        size: The number of rows to choose. It is at most `pool_size`.
        rng: A random generator. Use it for any randomness, so that the choice is repeatable.
    """

    size: int
    rng: np.random.Generator
    _candidates: Candidates = field(repr=False)

    @property
    def task(self) -> Task:
        """Either "classification" or "regression"."""
        return self._candidates.labels.task

    @property
    def pool_size(self) -> int:
        """The number of rows in `pool`."""
        return self._candidates.pool.open_rows.size

    @cached_property
    def pool(self) -> Any:
        """The rows that have not been labelled or ordered, in the form that `model` takes."""
        return self._candidates.unlabelled_features()

    @cached_property
    def X(self) -> Any:
        """The features of the labelled rows, in the form that `model` takes."""
        return self._candidates.labelled_features()

    @property
    def y(self) -> Any:
        """The labels of the rows in `X`."""
        return self._candidates.labels[self._candidates.labelled_rows]

    @property
    def model(self) -> Any:
        """The learner, trained on `X` and `y`."""
        return self._candidates.judge.model

    @property
    def margins(self) -> Floats:
        """How sure `model` is of each row of `pool`. Lower is less sure. This works for any learner."""
        return self._candidates.margins

    def as_numbers(self) -> tuple[Floats, Floats]:
        """Return `X` and `pool` as dense, standardised arrays, for methods that need distances."""
        return self._candidates.as_numbers()


@runtime_checkable
class Selector(Protocol):
    """A rule that chooses which rows of a pool to label next.

    Any object with a `name` and a `select` method is a selector.
    """

    @property
    def name(self) -> str:
        """The name that identifies the selector in options and results."""

    def select(self, state: SelectionState) -> ArrayLike:
        """Return `state.size` different positions in `state.pool`, the most useful first.

        Args:
            state: The pool, the labelled rows and the model.
        """


@dataclass(frozen=True)
class RandomSelector:
    """Draw the rows at random."""

    name: ClassVar[str] = "random"

    def select(self, state: SelectionState) -> Ints:
        return state.rng.choice(state.pool_size, state.size, replace=False)


@dataclass(frozen=True)
class MarginSelector:
    """Take the rows that the model is least sure of."""

    name: ClassVar[str] = "margin"

    def select(self, state: SelectionState) -> Ints:
        margins = state.margins
        last = np.partition(margins, state.size - 1)[state.size - 1]
        # A forest gives many rows the same margin, and the pool may be sorted.
        near = state.rng.permutation(np.flatnonzero(margins <= last))
        return near[np.argsort(margins[near], kind="stable")[: state.size]]


@dataclass(frozen=True)
class AutoSelector:
    """Take the rows that the model is least sure of, or random ones where that shows no gain."""

    name: ClassVar[str] = "auto"

    def select(self, state: SelectionState) -> Ints:
        # A plan has more evidence, and replaces this selector with one of the two.
        return (MARGIN if state.task == "classification" else RANDOM).select(state)


RANDOM, MARGIN, AUTO = RandomSelector(), MarginSelector(), AutoSelector()
