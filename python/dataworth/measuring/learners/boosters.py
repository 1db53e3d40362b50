"""LightGBM, XGBoost and CatBoost: what each needs to run quietly, on one thread, with native categories."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any, Self

import numpy as np
from scipy import sparse

from dataworth.measuring.data.columns import Columns, as_columns
from dataworth.measuring.data.frames import is_sparse
from dataworth.measuring.learners.encoding import Encoded, Encoder, Levels
from dataworth.measuring.learners.estimators import library_of, parts_of, unfitted_copy
from dataworth.measuring.learners.metadata import fit_weighted
from dataworth.model.errors import import_extra
from dataworth.model.protocols import Task

MOST_LEVELS = 10_000

# A default for each group of parameter aliases. It is set on the first alias, unless any of them is set.
_Defaults = Mapping[tuple[str, ...], Any]

# These refer to the caller's own columns, so an estimator that has one must get them as they are.
_COLUMN_PARAMETERS = {
    "cat_features", "categorical_feature", "categorical_column", "cat_feature", "embedding_features",
    "feature_types", "feature_weights", "first_feature_use_penalties", "ignored_features",
    "interaction_constraints", "monotone_constraints", "per_float_feature_quantization", "text_features",
}  # fmt: skip
_FILE_PARAMETERS = {
    "allow_writing_files", "input_borders", "output_borders", "save_snapshot", "snapshot_file",
    "snapshot_interval", "train_dir",
}  # fmt: skip


@dataclass(frozen=True)
class _Library:
    """`named_defaults` are only for the built-in learner. `keyword_options` are in no signature."""

    prefix: str
    defaults: _Defaults
    named_defaults: _Defaults | None = None
    keyword_options: tuple[str, ...] = ()


LIBRARIES = {
    "lightgbm": _Library(
        "LGBM",
        {("n_jobs", "num_threads", "num_thread", "nthread", "nthreads"): 1, ("verbosity", "verbose"): -1},
        keyword_options=(
            *("bagging_fraction", "bagging_freq", "cat_l2", "cat_smooth", "drop_rate", "extra_trees"),
            *("feature_fraction", "is_unbalance", "lambda_l1", "lambda_l2", "linear_tree", "max_bin"),
            *("max_cat_threshold", "max_cat_to_onehot", "max_delta_step", "min_data_in_leaf"),
            *("min_data_per_group", "path_smooth", "scale_pos_weight"),
        ),
    ),
    "xgboost": _Library("XGB", {("n_jobs", "nthread"): 1, ("verbosity",): 0}),
    "catboost": _Library(
        "CatBoost",
        {
            ("thread_count",): 1,
            ("logging_level", "verbose", "silent", "verbose_eval"): "Silent",
            ("allow_writing_files", "train_dir", "save_snapshot"): False,
            ("allow_const_label",): True,
        },
        # The default of 1,000 rounds takes seconds even on a few rows. The learning rate adapts to fewer.
        named_defaults={("iterations", "n_estimators", "num_boost_round", "num_trees"): 200},
    ),
}


def make_booster(library: str, task: Task) -> "NativeCategories":
    module = import_extra(library, extra="boosters", purpose=f"The learner {library}")
    kind = LIBRARIES[library].prefix + ("Classifier" if task == "classification" else "Regressor")
    return NativeCategories(getattr(module, kind)(), task=task, defaults=LIBRARIES[library].named_defaults)


def with_booster_defaults(estimator: Any, seed: int) -> Any:
    """Make each booster in the estimator silent, single-threaded and seeded, unless the caller set these."""
    for part in parts_of(estimator):
        if (library := library_of(part)) in LIBRARIES and hasattr(part, "set_params"):
            _set_defaults(part, LIBRARIES[library].defaults)
            _set_defaults(part, {("random_state", "random_seed", "seed"): seed})
    return estimator


def _set_defaults(model: Any, defaults: _Defaults) -> None:
    given = _given_parameters(model)
    model.set_params(**{names[0]: value for names, value in defaults.items() if given.isdisjoint(names)})


def _given_parameters(model: Any) -> set[str]:
    return {name for name, value in model.get_params().items() if value is not None}


def is_plain_booster(estimator: Any) -> bool:
    """Whether it is one of these libraries' own estimators, with no parameter that refers to a column."""
    is_booster = type(estimator).__module__.partition(".")[0] in LIBRARIES
    return is_booster and _given_parameters(estimator).isdisjoint(_COLUMN_PARAMETERS)


def booster_options(model: Any) -> list[str]:
    """The parameters that a named booster takes as options."""
    names = {*model.get_params(), *signature(type(model)).parameters}
    names.update(LIBRARIES[library_of(model)].keyword_options)
    return sorted(names - _COLUMN_PARAMETERS - _FILE_PARAMETERS - {"kwargs", "enable_categorical"})


class NativeCategories(Encoded):
    """Gives a booster each category as one column of codes, after the numbers and the counts of words."""

    def __init__(self, estimator: Any, *, task: Task, defaults: _Defaults | None = None) -> None:
        super().__init__(estimator, task=task, style="ranks")
        self.defaults = defaults

    def __sklearn_clone__(self) -> Self:
        return type(self)(unfitted_copy(self.estimator), task=self.task, defaults=self.defaults)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        table, library = as_columns(X), library_of(self.estimator)
        self.kinds_ = table.kinds
        self.levels_ = [
            Levels(codes, levels, most=MOST_LEVELS, least_rows=2)
            for codes, levels in zip(table.codes.T, table.levels, strict=True)
        ]
        self.encoder_ = Encoder(_without_categories(table), None, "ranks", dense=library == "catboost")
        matrix = self._encode(table)
        columns = list(range(matrix.shape[1] - len(self.levels_), matrix.shape[1]))
        self.estimator_ = model = unfitted_copy(self.estimator)
        _set_defaults(model, self.defaults or {})
        if not columns:
            fit_weighted(model, matrix, y, sample_weight)
        elif library == "lightgbm":
            model.fit(matrix, y, sample_weight=sample_weight, categorical_feature=columns)
        elif library == "catboost":
            model.fit(matrix, y, sample_weight=sample_weight, cat_features=columns)
        else:
            model.set_params(enable_categorical=True, feature_types=["q"] * columns[0] + ["c"] * len(columns))
            model.fit(matrix, y, sample_weight=sample_weight)
        if self.task == "classification":
            self.classes_ = np.unique(y)
        return self

    def _encode(self, features: Any) -> Any:
        table = as_columns(features, self.kinds_)
        numbers = self.encoder_(_without_categories(table))
        if not self.levels_:
            return numbers
        codes = np.column_stack(
            [each(*pair) for each, *pair in zip(self.levels_, table.codes.T, table.levels, strict=True)]
        )
        if library_of(self.estimator) == "catboost":
            import pandas  # CatBoost requires it, and takes no category from a matrix of floats.

            return pandas.DataFrame(dict(enumerate([*numbers.T, *codes.T])))
        if is_sparse(numbers):
            return sparse.hstack([numbers, sparse.csr_matrix(codes)], format="csr")
        return np.hstack([numbers, codes])


def _without_categories(table: Columns) -> Columns:
    return replace(table, codes=table.codes[:, :0], levels=())
