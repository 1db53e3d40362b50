"""A scikit-learn decision tree that is pruned wherever a leaf would do as well as a subtree."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dataworth.model.checks import Floats

# C4.5 uses 0.25, but also charges for each threshold that it tries, which scikit-learn does not.
PRUNING_CONFIDENCE = 0.1


class _PrunedTree(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        random_state: int | None = None,
        *,
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int | None = None,
    ) -> None:
        self.random_state = random_state
        self.max_depth, self.max_leaf_nodes = max_depth, max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf

    def _given_options(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if value is not None}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


class PrunedTreeClassifier(ClassifierMixin, _PrunedTree):  # type: ignore[misc]
    """Prunes by an upper confidence bound on each node's errors, as C4.5 does."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.grown_ = DecisionTreeClassifier(criterion="entropy", **self._given_options())
        nodes = self.grown_.fit(X, y, sample_weight=sample_weight).tree_
        self.classes_ = self.grown_.classes_
        rows, shares = nodes.n_node_samples, nodes.value[:, 0]
        wrong = rows * (1 - shares.max(axis=1))
        kept = _pruned_leaves(nodes, rows * betaincinv(wrong + 1, rows - wrong, 1 - PRUNING_CONFIDENCE))
        # Smooth with one pseudo-row of the class prior, so that a small leaf never gives a probability of 1.
        self.shares_ = ((rows[:, None] * shares + shares[0]) / (rows[:, None] + 1))[kept]
        self.winners_ = self.classes_[shares.argmax(axis=1)[kept]]
        return self

    def predict(self, X: Any) -> Any:
        return self.winners_[self.grown_.apply(X)]

    def predict_proba(self, X: Any) -> Any:
        return self.shares_[self.grown_.apply(X)]


class PrunedTreeRegressor(RegressorMixin, _PrunedTree):  # type: ignore[misc]
    """Prunes by squared error plus a charge per leaf, in the manner of the Bayesian information criterion."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        least_leaf = int(np.clip(len(y) // 10, 1, 5))
        self.grown_ = DecisionTreeRegressor(min_samples_leaf=least_leaf).set_params(**self._given_options())
        nodes = self.grown_.fit(X, y, sample_weight=sample_weight).tree_
        squares, leaves = nodes.impurity * nodes.n_node_samples, nodes.children_left < 0
        noise = squares[leaves].sum() / max(len(y) - leaves.sum(), 1)
        self.means_ = nodes.value[_pruned_leaves(nodes, squares + 2 * noise * np.log(len(y))), 0, 0]
        return self

    def predict(self, X: Any) -> Any:
        return self.means_[self.grown_.apply(X)]


def _pruned_leaves(nodes: Any, cost_as_leaf: Floats) -> NDArray[np.intp]:
    """For each node, the node that predicts for its rows once the tree is pruned to the lowest cost."""
    left, right = nodes.children_left, nodes.children_right
    layers, layer = [], np.array([0])
    while (layer := layer[left[layer] >= 0]).size:
        layers.append(layer)
        layer = np.concatenate([left[layer], right[layer]])
    cost, cut = cost_as_leaf.copy(), np.zeros(nodes.node_count, dtype=bool)
    for layer in reversed(layers):
        below = cost[left[layer]] + cost[right[layer]]
        cut[layer] = cost[layer] <= below
        cost[layer] = np.minimum(cost[layer], below)
    leaf_of = np.arange(nodes.node_count)
    for layer in layers:
        parents = layer[cut[layer]]
        for children in (left[parents], right[parents]):
            leaf_of[children], cut[children] = leaf_of[parents], True
    return leaf_of
