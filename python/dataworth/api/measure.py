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
    """Measure a learning curve by training a model on more and more of your rows.

    The model is trained on nested subsets of the rows, and each fit is scored on test rows that it was not
    trained on. `y`, `groups`, `time`, `sample_weight` and `chosen` each have one entry per row, or name a
    column of `X`.

    Args:
        learner: The model to train. Give a learner's name such as "auto" or "forest", an import path such as
            "sklearn.svm.SVC(C=10)", a scikit-learn estimator, a `Learner`, or a function `(train_indices,
            test_indices) -> loss`.
        X: The features, as an array, a sparse matrix, a pandas or polars frame, a `Table`, or a list of
            texts. For an estimator with a precomputed kernel, give the square kernel matrix of all rows.
        y: The labels or regression targets. If each row has several, give a matrix, a column of lists, or a
            list of column names. If the learner is a function, `y` is used only to stratify the subsets.
        groups: The group of each row. A group is never in both the training set and the test set. The groups
            are also passed to any group splitter inside the learner.
        time: The date or time of each row. The latest rows are used for testing, and only earlier ones for
            training.
        metric: The loss: "error", "balanced-error", "1-f1", "1-auc", "log-loss", "label-error", "mae", "mse",
            "rmse", or a scikit-learn scorer. The default is "error" for classification and "mae" for
            regression.
        random_state: The random seed. The same seed gives the same losses, for any `n_jobs`.
        n_jobs: The number of fits to run in parallel. As in joblib, -1 means all cores.
        protocol: Measure as in a paper, "weiss-tian" or "last". It sets the test share, the sizes and the
            number of runs, unless you give them. Its subsets are not stratified.
        sizes: The training sizes, as counts (integers) or as shares of the largest training set (floats up to
            1.0).
        cv: The number of folds (5 by default), a scikit-learn splitter, or (train, test) pairs of row
            indices.
        test_size: The share of the rows to test on, instead of using folds. They are random rows, or the
            latest ones if `time` is given.
        test: A fixed test set, `(X_test, y_test)`. Its rows do not count as examples you own.
        repeats: How many times to repeat the folds, or how many runs to make with a single test set.
        unit: What counts as one example in sizes and prices: "rows" or "groups".
        sample_weight: The weight of each row, used in both training and scoring.
        chosen: Marks the rows that were not drawn at random, as in active learning. Use 0 or False for a
            random row, and True or the number of its round for a chosen row. A single True marks all rows.
            Chosen rows enter the training sets in the order of their rounds, and only random rows are used
            for testing.
        features: The columns of `X` to use as features. By default, all that no other argument names.
        drop: The columns of `X` to leave out of the features. Here and in `features`, the name of a nested
            field stands for all its columns.
        positive: The positive class, for F1, for scorers such as recall, and for `fp_cost` and `fn_cost`. The
            default is the second of a pair such as 0 and 1, or "no" and "yes", and otherwise the rarer class.
            With more than two classes, it is scored against all the others.
        fp_cost: The cost of a false positive. With `fn_cost`, it makes the loss the mean cost of a
            prediction.
        fn_cost: The cost of a false negative.
        cost_matrix: The cost of each kind of mistake, as `{true: {predicted: cost}}`, or as a square array
            with a row for each true class in sorted order.
        time_budget: A time limit in seconds. Fewer models are trained, to finish in about this time.
        progress: A function that is called as `progress(done, total)` with counts of fits. Reused fits count
            as done from the start.
        keep_fits: A file in which the result of each fit is saved as soon as it ends. A later call reuses the
            results whose data, learner, split and libraries are unchanged.
        scheduler: A Dask client, or the address of a Dask scheduler. The fits then run on its workers.

    Returns:
        A `Curve` with the loss of each fit. Pass it to `plan` or `forecast`.

    Raises:
        InputError: If the data or an argument cannot be used.

    Example:
        >>> X, y = sklearn.datasets.load_digits(return_X_y=True)
        >>> curve = dw.measure("tree", X, y)
        >>> curve.owned
        1797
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
    """Measure a learning curve for each of several learners, on the same training and test rows.

    Args:
        learners: A list of learners, each given as for `measure`. To choose their names, give a dict.
        X: The features, as for `measure`.
        y: The labels or regression targets, as for `measure`.
        **options: The keyword arguments of `measure`.

    Returns:
        A list with a `Curve` for each learner. Pass it to `compare_learners`.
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
