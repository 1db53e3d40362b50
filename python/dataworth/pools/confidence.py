"""How sure a trained model is of each row, whatever kind of model it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from dataworth.measuring.data.frames import RowIndices, is_sparse, take_rows
from dataworth.measuring.learners.trainers import Trainer
from dataworth.measuring.metrics.losses import Scoring
from dataworth.measuring.running.process_state import one_thread, recorded_warnings
from dataworth.measuring.sampling.subsets import stratified_order
from dataworth.model.checks import Floats, Ints
from dataworth.model.errors import DataworthError, InputError
from dataworth.pools.pairwise import PairwiseScores, votes_in_pairs

_COMMITTEE = 6
_COMMITTEE_SHARE = 0.7
_MOST_ROWS_AT_A_TIME = 2**16
_MOST_CELLS_AT_A_TIME = 2**23


class Opinion(NamedTuple):
    """For each row, the lead of the best answer over the next, and the index of the class that is chosen."""

    margins: Floats
    decisions: Ints


class Judge:
    """A model trained on some of the labelled rows.

    A model with neither probabilities nor a decision function is trained a few more times, on random parts
    of those rows. It counts as unsure where that committee disagrees.
    """

    def __init__(
        self, trainer: Trainer, rows: RowIndices, cost_matrix: Floats | None, rng: np.random.Generator
    ) -> None:
        self._trainer, self._costs, self._classes = trainer, cost_matrix, trainer.labels.classes
        with one_thread(), recorded_warnings():
            self.model = trainer.train(0, rows).model
            self._scorer, self._method = (
                (self.model, None) if self._classes is None else class_scorer(self.model)
            )
            self._committee = [self.model]
            for _ in range(0 if self._method else _COMMITTEE):
                order = stratified_order(rows, trainer.labels.strata, rng)
                part = order[: int(np.ceil(_COMMITTEE_SHARE * len(rows)))]
                self._committee.append(trainer.train(0, part).model)

    def of_labelled(self, rows: RowIndices) -> Opinion:
        """Without costs, the decisions are the model's own, since it may have a threshold of its own."""
        features = take_rows(self._trainer.features, rows)
        opinion = self._opinion(features)
        if self._classes is None or self._costs is not None:
            return opinion
        scoring = Scoring(self.model, features, self._trainer.labels[rows], None, self._classes)
        with recorded_warnings():
            return opinion._replace(decisions=scoring.class_indices(scoring.predicted()))

    def of_pool(self, features: Any) -> Opinion:
        """The rows are predicted a block at a time, which bounds the memory that a large pool takes."""
        width = 1 if is_sparse(features) else int(np.prod(features.shape[1:]))
        outputs = 1 if self._classes is None else len(self._classes)
        outputs *= outputs if isinstance(self._scorer, PairwiseScores) else 1
        step = int(np.clip(_MOST_CELLS_AT_A_TIME // max(width, outputs), 1, _MOST_ROWS_AT_A_TIME))
        blocks = (_block(features, at, at + step) for at in range(0, features.shape[0], step))
        opinions = [Opinion(np.empty(0), np.empty(0, np.int64))]
        opinions += [self._opinion(self._trainer.convert(block)) for block in blocks]
        return Opinion(*map(np.concatenate, zip(*opinions, strict=True)))

    def confidence(self, opinion: Opinion) -> Floats:
        """The margins on a scale like that of log odds."""
        if self._classes is None or self._method == "decision_function":
            return opinion.margins
        return np.log((1.02 + opinion.margins) / (1.02 - opinion.margins))

    def _opinion(self, features: Any) -> Opinion:
        scoring = Scoring(self._scorer, features, np.empty(0), None, self._classes)
        if self._method is not None:
            scores = scoring.per_class(self._method)
        else:
            with recorded_warnings():
                votes = np.array([np.ravel(member.predict(features)) for member in self._committee])
            if self._classes is None:
                return Opinion(-votes.std(axis=0), np.zeros(votes.shape[1], np.int64))
            scores = np.zeros((votes.shape[1], len(self._classes)))
            for vote in votes:
                scores[np.arange(vote.size), scoring.class_indices(vote)] += 1 / len(votes)
        if self._costs is None:
            return _lead(scores)
        # The extra cost of the second best decision, as a share of the sum of the two costs.
        costs = scores @ self._costs
        lead = _lead(-costs)
        together = 2 * costs.min(axis=1) + lead.margins
        return lead._replace(margins=np.divide(lead.margins, together, out=together, where=together > 0))


@contextmanager
def explaining_training_failure(trainer: Trainer, rows: RowIndices) -> Iterator[None]:
    try:
        yield
    except DataworthError:
        raise
    except Exception as cause:
        raise InputError(
            f"{trainer.name} failed when it was trained on {len(rows):,} of the labelled rows: "
            f"{type(cause).__name__}: {str(cause)[:200].rstrip('.')}. Fix that error, or choose another "
            "learner."
        ) from cause


def class_scorer(model: Any) -> tuple[Any, str | None]:
    """What gives a trained classifier's score for each class, and the name of its method, if there is one."""
    if hasattr(model, "predict_proba"):
        return model, "predict_proba"
    if not hasattr(model, "decision_function"):
        return model, None
    return PairwiseScores(model) if votes_in_pairs(model) else model, "decision_function"


def _block(features: Any, start: int, end: int) -> Any:
    if not is_sparse(features):
        return take_rows(features, slice(start, end))
    # SciPy's own slicing copies the rows, which takes longer than a linear model needs to predict them.
    offsets = features.indptr[start : end + 1]
    block, held = type(features)((offsets.size - 1, features.shape[1])), slice(offsets[0], offsets[-1])
    block.data, block.indices, block.indptr = (
        features.data[held],
        features.indices[held],
        offsets - offsets[0],
    )
    return block


def _lead(scores: Floats) -> Opinion:
    """This overwrites `scores`."""
    if scores.shape[1] == 2:
        difference = scores[:, 1] - scores[:, 0]
        return Opinion(np.abs(difference), (difference > 0).astype(np.int64))
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    highest = scores[rows, best]
    scores[rows, best] = -np.inf
    return Opinion(highest - scores.max(axis=1), best)
