"""scikit-activeml's query strategies as selectors for dataworth."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

import dataworth as dw

STRATEGIES = {
    "badge": "Badge",
    "clue": "Clue",
    "contrastive": "ContrastiveAL",
    "core-set": "CoreSet",
    "falcun": "Falcun",
    "greedy-x": "GreedySamplingX",
    "typiclust": "TypiClust",
    "uncertainty": "UncertaintySampling",
}
# Most strategies compare every candidate with every other.
MOST_CANDIDATES = 5_000


@dataclass(frozen=True)
class Strategy:
    """A selector that asks the class of this name in `skactiveml.pool`."""

    name: str
    class_name: str

    def select(self, state: dw.SelectionState) -> Any:
        # Imported here, so that listing plugins stays quick.
        from skactiveml import pool

        seed = int(state.rng.integers(2**31))
        strategy = getattr(pool, self.class_name)(random_state=seed)
        if hasattr(strategy, "cluster_algo_dict"):
            strategy.set_params(cluster_algo_dict={"random_state": seed})
        candidates = state.rng.permutation(state.pool_size)[: max(MOST_CANDIDATES, 2 * state.size)]
        labelled, unlabelled = state.as_numbers()
        classes, codes = np.unique(state.y, return_inverse=True)
        X = np.vstack([labelled, unlabelled[candidates]])
        y = np.append(codes, np.full(candidates.size, np.nan))
        parameters = inspect.signature(strategy.query).parameters
        models = {
            key: self._classifier(state, classes.size) for key in ("clf", "estimator") if key in parameters
        }
        picked = np.asarray(strategy.query(X, y, batch_size=state.size, **models)) - len(labelled)
        # Some strategies repeat a position when rows are equal.
        distinct = list(dict.fromkeys([*picked.tolist(), *range(candidates.size)]))
        return candidates[distinct[: state.size]]

    def _classifier(self, state: dw.SelectionState, classes: int) -> Any:
        from skactiveml.classifier import SklearnClassifier
        from sklearn.linear_model import LogisticRegression

        if state.task != "classification":
            raise dw.InputError(f"{self.name} needs classes. For regression, use activeml-greedy-x.")
        return SklearnClassifier(
            LogisticRegression(max_iter=1000), classes=np.arange(classes), random_state=0
        )


@dw.hookimpl
def dataworth_selectors() -> list[Strategy]:
    return [Strategy(f"activeml-{name}", class_name) for name, class_name in STRATEGIES.items()]
