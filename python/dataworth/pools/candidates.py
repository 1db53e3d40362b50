"""A pool beside the model that judges it, and the choice of the next batch."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from dataworth.measuring.data.frames import RowIndices, take_rows
from dataworth.measuring.data.targets import SeveralTargets
from dataworth.measuring.experiment import Experiment
from dataworth.measuring.learners.encoding import Encoder
from dataworth.measuring.learners.trainers import Trainer
from dataworth.measuring.metrics.cost_matrix import cost_matrix_of
from dataworth.model.checks import Bools, Floats, Ints
from dataworth.model.errors import DataworthError, InputError, PluginError
from dataworth.model.plan import Batch
from dataworth.pools.confidence import Judge, explaining_training_failure
from dataworth.pools.rows import as_columns_like, pool_rows, row_keys
from dataworth.pools.selectors import RANDOM, SelectionState, Selector

# The error on future rows is estimated from random rows, so batches keep up their number.
_LEAST_CHECK_ROWS = 100
_LEAST_CHECK_SHARE = 0.05
# A random draw that passed over more duplicates than this no longer represents the pool.
_MOST_SKIPPED_SHARE = 0.05


class Candidates:
    """The rows that may be ordered next, and what the labelled rows say about them."""

    def __init__(self, experiment: Experiment, pool: Any, taken: Ints | None) -> None:
        """The last two arguments are those of `pool_rows`."""
        [trainer] = experiment.work.trainers
        if not isinstance(trainer, Trainer) or trainer.kernel_columns is not None:
            raise InputError(
                f"{trainer.name} cannot predict rows outside X, so it cannot choose rows from a pool. Give "
                "a named learner, or a scikit-learn estimator that takes features."
            )
        if isinstance(trainer.labels, SeveralTargets):
            raise InputError(
                "Rows can be chosen from a pool only for one target, and there are several labels or targets "
                "for each row. Leave out the pool to plan for random rows, or choose for one target column."
            )
        if pool is None:
            kept = tuple(each for each in experiment.data.notices if each.code != "unlabelled-rows")
            experiment = replace(experiment, data=replace(experiment.data, notices=kept))
        self.experiment, self.trainer, self.labels = experiment, trainer, trainer.labels
        self.data, self.request = experiment.data, experiment.request
        self.pool = pool_rows(pool, taken, self.data, self.request)
        self.labelled_rows = np.arange(self.data.owned)
        self.rounds = np.zeros(self.data.owned, np.int64) if self.data.rounds is None else self.data.rounds

    def rng(self, purpose: int) -> np.random.Generator:
        """Each round of a campaign gets other random numbers, and the same ones when it is run again."""
        return np.random.default_rng([self.request.random_state, self.data.owned, purpose])

    def judge_on(self, rows: RowIndices) -> Judge:
        costs = cost_matrix_of(self.labels, self.request) if self.request.prices_mistakes else None
        with explaining_training_failure(self.trainer, rows):
            return Judge(self.trainer, rows, costs, self.rng(0))

    @cached_property
    def judge(self) -> Judge:
        return self.judge_on(self.labelled_rows)

    @cached_property
    def margins(self) -> Floats:
        # Predicting the few rows that are gone costs less than copying those that are left.
        with self.explaining_failure():
            margins = self.judge.of_pool(self.pool.features).margins
        return margins if margins.size == self.pool.open_rows.size else margins[self.pool.open_rows]

    @contextmanager
    def explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except DataworthError:
            raise
        except Exception as cause:
            raise InputError(
                f"{self.trainer.name} could not predict the rows of the pool: {type(cause).__name__}: "
                f"{cause!s:.200}. Check that its columns hold the same kinds of value as those of the "
                "labelled rows."
            ) from cause

    def labelled_features(self) -> Any:
        return self.trainer.convert(take_rows(self.data.features, self.labelled_rows))

    def unlabelled_features(self) -> Any:
        return self.trainer.convert(take_rows(self.pool.features, self.pool.open_rows))

    def as_numbers(self) -> tuple[Floats, Floats]:
        labelled = self.data.columns[self.labelled_rows]
        unlabelled = as_columns_like(take_rows(self.pool.features, self.pool.open_rows), labelled)
        encode = Encoder(labelled, None, "indicators", dense=True)
        return encode(labelled), encode(unlabelled)

    def choose(self, selector: Selector, count: int) -> Batch:
        """`count` rows, or all the rows of `count` groups."""
        if count > self.pool.units:
            raise InputError(
                f"The pool has {self.pool.units:,} {self.request.unit} left, so {count:,} cannot be chosen. "
                "Ask for fewer, or add rows to the pool."
            )
        checks = count if selector == RANDOM else self._checks_due(count)
        if self.pool.groups is None:
            places, is_random = self._choose_rows(selector, count - checks, checks)
        else:
            places, is_random = self._choose_groups(selector, count - checks, checks, self.pool.groups)
        return Batch(self.pool.open_rows[places], is_random)

    def _checks_due(self, count: int) -> int:
        if self.data.fixed_test.size or not count:
            return 0
        rows_per_unit = self.pool.open_rows.size / self.pool.units
        wanted = max(_LEAST_CHECK_ROWS, _LEAST_CHECK_SHARE * (self.data.owned + count * rows_per_unit))
        return int(np.clip((wanted - np.sum(self.rounds == 0)) / rows_per_unit, 0, count // 2))

    def _choose_rows(self, selector: Selector, picks: int, checks: int) -> tuple[Ints, Bools]:
        # A test row has its label already, and training on it would make the loss look too low.
        known = np.append(self.labelled_rows, self.data.fixed_test)
        seen = set(row_keys(self.data.features, known, self.data.columns))
        drawn, skipped = self._distinct(RANDOM, checks, seen, np.empty(0, np.int64))
        picked, _ = self._distinct(selector, picks, seen, drawn)
        is_fair = bool(picks) or skipped <= _MOST_SKIPPED_SHARE * checks
        return np.append(picked, drawn), np.repeat([False, is_fair], [picks, checks])

    def _distinct(
        self, selector: Selector, count: int, seen: set[Hashable], excluded: Ints
    ) -> tuple[Ints, int]:
        """The selector's first `count` rows that repeat no row `seen`, and how many it had to skip.

        Duplicates fill the batch only when the pool has nothing else. This adds the new rows to `seen`.
        """
        found: list[int] = []
        ranked, asked, left = np.empty(0, np.int64), count + excluded.size, self.pool.open_rows.size
        tried = excluded
        while len(found) < count:
            ranked = self._ask(selector, min(asked, left))
            ranked = ranked[~np.isin(ranked, tried)]
            keys = (
                row_keys(self.pool.features, self.pool.open_rows[ranked], self.data.columns)
                if ranked.size
                else []
            )
            for place, key in zip(ranked.tolist(), keys, strict=True):
                if key not in seen and len(found) < count:
                    seen.add(key)
                    found.append(place)
            tried = np.append(tried, ranked)
            if asked >= left:
                break
            asked *= 2
        tried = tried[excluded.size :]
        is_new = np.isin(tried, found)
        skipped = (
            int(np.flatnonzero(is_new).max(initial=-1)) + 1 - len(found) if len(found) == count else count
        )
        return np.append(tried[is_new], tried[~is_new])[:count], skipped

    def _choose_groups(self, selector: Selector, picks: int, checks: int, groups: Ints) -> tuple[Ints, Bools]:
        """The groups that have the largest share of their rows among those that the selector wants."""
        sizes, order = np.bincount(groups), self.rng(1).permutation(self.pool.units)
        drawn, rest = order[:checks], order[checks:]
        wanted = (
            self._ask(selector, min(round(2 * picks * sizes.mean()), groups.size)) if picks else drawn[:0]
        )
        shares = (
            np.bincount(groups[wanted], 1 - np.arange(wanted.size) / (wanted.size or 1), sizes.size) / sizes
        )
        picked = rest[np.argsort(-shares[rest], kind="stable")[:picks]]
        places = np.flatnonzero(np.isin(groups, np.append(picked, drawn)))
        places = places[np.argsort(groups[places], kind="stable")]
        return places, np.isin(groups[places], drawn)

    def _ask(self, selector: Selector, size: int) -> Ints:
        state = SelectionState(size=size, rng=self.rng(1), _candidates=self)
        try:
            answer = np.asarray(selector.select(state))
        except DataworthError:
            raise
        except Exception as cause:
            raise PluginError(
                f"The selector {selector.name!r} failed: {cause!r}. Fix that error, or use another selector."
            ) from cause
        if answer.ndim != 1 or answer.dtype.kind not in "iu":
            fault = f"{answer.dtype} values of shape {answer.shape}"
        elif answer.size < size:
            fault = f"{answer.size:,} positions where {size:,} were asked for"
        elif answer.min() < 0 or answer.max() >= state.pool_size:
            fault = f"a position outside the pool's {state.pool_size:,} rows"
        elif np.unique(answer).size < answer.size:
            fault = "the same position twice"
        else:
            return answer[:size].astype(np.int64)
        raise PluginError(
            f"The selector {selector.name!r} returned {fault}. It must return a list of state.size different "
            "positions in state.pool."
        )
