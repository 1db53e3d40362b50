"""Measuring a learning curve."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Unpack

from dataworth.measuring.options import MeasureOptions
from dataworth.measuring.request import Request
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.readers.table import Table


def measure(
    learner: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    time: Any = None,
    metric: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    protocol: Literal["weiss-tian", "last"] | None = None,
    sizes: Any = None,
    cv: Any = None,
    test_size: float | None = None,
    test: tuple[Any, Any] | None = None,
    repeats: int | None = None,
    unit: Literal["rows", "groups"] = "rows",
    sample_weight: Any = None,
    chosen: Any = None,
    features: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    positive: Any = None,
    fp_cost: float | None = None,
    fn_cost: float | None = None,
    cost_matrix: Any = None,
    time_budget: float | None = None,
    progress: Callable[[int, int], object] | None = None,
    keep_fits: str | PathLike[str] | None = None,
    scheduler: Any = None,
) -> Curve:
    """Train on nested subsets of the rows at hand, and score each fit on rows that it never saw.

    `y`, `groups`, `time`, `sample_weight` and `chosen` have an entry per row, or name a column of `X`.

    Args:
        learner: A learner's name, an import path such as "sklearn.svm.SVC(C=10)", a `Learner`, a
            scikit-learn estimator, or a function `(train_indices, test_indices) -> loss`.
        X: The features: an array, a sparse matrix, a pandas or polars frame, or a list of texts. For
            an estimator with a precomputed kernel, it is the square matrix of all rows.
        y: The labels. For several labels or regression targets a row, a matrix, a column of lists, or a
            list of column names. A function needs them only to have its subsets stratified.
        groups: No group both trains and scores a fit. A group splitter inside the learner gets them too.
        time: The latest rows score the fits, and only earlier ones train them.
        metric: "error", "balanced-error", "1-f1", "1-auc", "log-loss", "label-error", "mae", "mse",
            "rmse", or a scikit-learn scorer. By default "error" for classes, and "mae" for regression.
        random_state: The same seed gives the same errors, whatever `n_jobs`.
        n_jobs: Fits at a time, as joblib counts them.
        protocol: Measure as a paper did, "weiss-tian" or "last": with its held-out share, sizes and runs,
            where those are not given, and on subsets that are not stratified.
        sizes: Counts (whole numbers), or shares of the largest training set (floats up to 1.0).
        cv: A number of folds (5 by default), a scikit-learn splitter, or (train, test) pairs of positions.
        test_size: Hold out this share, without folds: at random, or with `time` the latest.
        test: A fixed test set, `(X_test, y_test)`. It is not counted as owned.
        repeats: How often to repeat the folds, or how many runs to make on a held-out set.
        unit: What sizes count, and so what one example's price buys.
        sample_weight: How much each row counts, in training and in scoring.
        chosen: Which rows were chosen, as by active learning: 0 or False for a random row, and True or the
            number of its round for a chosen one. True alone stands for all rows. Chosen rows train the fits
            in the order of their rounds, and only random rows score them.
        features: The columns of `X` to learn from. By default, all that no other argument names.
        drop: Columns of `X` that are no features. Here and in `features`, a nested field counts whole.
        positive: The class to be detected, for F1, scorers such as recall, `fp_cost` and `fn_cost`. By
            default 1, "yes", or the rarer. With more than two classes, it is scored against the rest.
        fp_cost: What a false positive costs. The loss is then the mean cost of a prediction.
        fn_cost: What a false negative costs.
        cost_matrix: The cost of each mistake, as `{true: {predicted: cost}}`, or as a square array with a
            row for each true class, in sorted order.
        time_budget: Seconds after which no further run should still be going.
        progress: Called with the number of fits done, and of all fits. Reused fits are done from the start.
        keep_fits: A file that keeps each fit as it ends. A later call reuses those whose data, learner,
            split and libraries are unchanged.
        scheduler: The address of a Dask scheduler, or a Dask client, whose workers are to run the fits.
    """
    [curve] = measure_learners(
        [learner],
        X,
        y,
        groups=groups,
        time=time,
        metric=metric,
        random_state=random_state,
        n_jobs=n_jobs,
        protocol=protocol,
        sizes=sizes,
        cv=cv,
        test_size=test_size,
        test=test,
        repeats=repeats,
        unit=unit,
        sample_weight=sample_weight,
        chosen=chosen,
        features=features,
        drop=drop,
        positive=positive,
        fp_cost=fp_cost,
        fn_cost=fn_cost,
        cost_matrix=cost_matrix,
        time_budget=time_budget,
        progress=progress,
        keep_fits=keep_fits,
        scheduler=scheduler,
    )
    return curve


def measure_learners(
    learners: Sequence[Any] | Mapping[str, Any], X: Any, y: Any = None, **options: Unpack[MeasureOptions]
) -> list[Curve]:
    """A curve for each learner, all on the same subsets and scoring rows. The options are those of `measure`.

    A dict gives the learners their names.
    """
    # These load scikit-learn.
    from dataworth.api.learner_specs import named_learners
    from dataworth.measuring.measure import measure_curves

    named = named_learners(learners)
    return measure_curves(named, make_request("measure_learners", X, y, options))


def make_request(caller: str, X: Any, y: Any, options: MeasureOptions) -> Request:
    if unknown := options.keys() - MeasureOptions.__optional_keys__:
        raise TypeError(f"{caller}() got an unexpected keyword argument {min(unknown)!r}")
    if isinstance(X, str | PathLike):
        raise InputError("X is the name of a file. Read it first, with dataworth.read_table(path).")
    return Request(X=X.frame if isinstance(X, Table) else X, y=y, **options)
