"""Whether a delivery is distributed like the rows before it."""

from collections.abc import Collection, Iterator

import numpy as np
import polars as pl
from scipy.stats import chi2_contingency, ks_2samp

from dataworth.campaign.rows.layout import is_regression
from dataworth.campaign.rows.store import StoredRows
from dataworth.measuring.data.frames import joined_frames
from dataworth.model.notice import Notice
from dataworth.model.wording import listed
from dataworth.readers.log import quoted

MOST_ROWS = 5_000
MOST_VECTOR_ENTRIES = 200
LEAST_ROWS = 20
# For all the columns together, with Bonferroni's correction.
SIGNIFICANCE = 0.001
# The smallest difference to report, as a share of rows. In a large delivery, tiny ones are significant.
NOTABLE = 0.1
NOTABLE_IN_LABELS = 0.03
# Rarer values are pooled, so that the chi-squared test holds.
LEAST_EXPECTED = 5


def find_shift(
    held: StoredRows, new: StoredRows, *, ignored: Collection[str], groups: str | None
) -> list[Notice]:
    old, delivered = (_sample(rows.frame, groups) for rows in (held, new))
    if min(len(old), len(delivered)) < LEAST_ROWS:
        return []
    both = joined_frames([old, delivered])
    classes = None if is_regression(held) else held.target
    tests = {
        name: _compare(column, len(old), as_categories=name == classes)
        for name, column in _columns(both.drop(set(ignored) & set(both.columns)), held)
    }
    moved = {
        name: gap
        for name, (gap, p_value) in tests.items()
        if p_value < SIGNIFICANCE / len(tests) and gap > (NOTABLE_IN_LABELS if name == classes else NOTABLE)
    }
    if not moved:
        return []
    worst = sorted(moved, key=lambda name: (name != held.target, -moved[name]))
    names = listed(
        f"{'the labels' if name == held.target else quoted(name)} (by {moved[name]:.0%})" for name in worst
    )
    message = (
        f"The delivery is not distributed like the earlier rows. It differs in {names}. The curve assumes "
        "that all rows have the same distribution. Ask the supplier what has changed."
    )
    return [Notice("delivery-differs", message, serious=True)]


def _sample(frame: pl.DataFrame, groups: str | None) -> pl.DataFrame:
    shuffled = frame[np.random.default_rng(0).permutation(len(frame))]
    # Rows of one group are not independent evidence.
    return (shuffled.unique(groups, keep="first", maintain_order=True) if groups else shuffled)[:MOST_ROWS]


def _columns(frame: pl.DataFrame, held: StoredRows) -> Iterator[tuple[str, pl.Series]]:
    """The columns to compare. Dates and serial numbers are left out, as they are expected to differ."""
    for column in frame:
        if isinstance(column.dtype, pl.Array) and column.dtype.inner.is_numeric():
            entries = column.to_numpy()
            step = -(-entries.shape[1] // MOST_VECTOR_ENTRIES)
            for place in range(0, entries.shape[1], step):
                yield f"{column.name}[{place}]", pl.Series(entries[:, place])
        elif isinstance(column.dtype, pl.List):
            yield f"length of {column.name}", column.list.len()
        elif column.dtype == pl.String and column.n_unique() > len(column) / 2:
            yield f"length of {column.name}", column.str.len_chars()
        elif not (column.dtype.is_temporal() or column.dtype.is_nested() or _is_serial(held, column.name)):
            yield column.name, column


def _is_serial(held: StoredRows, name: str) -> bool:
    column = held.frame[name]
    if not column.dtype.is_integer() or column.null_count() or name == held.target:
        return False
    return column.n_unique() == len(column) and column.is_sorted()


def _compare(column: pl.Series, earlier: int, *, as_categories: bool) -> tuple[float, float]:
    """The distance between the distributions of the first `earlier` values and the rest, and its p-value."""
    if column.dtype.is_numeric() and not as_categories:
        # Missing values sort last, so a change in their share counts too.
        values = column.cast(pl.Float64).fill_nan(None).fill_null(np.inf).to_numpy()
        test = ks_2samp(values[:earlier], values[earlier:], method="asymp")
        return float(test.statistic), float(test.pvalue)
    codes = column.cast(pl.String).rank("dense").fill_null(0).to_numpy()
    counts = np.array([np.bincount(part, minlength=codes.max() + 1) for part in np.split(codes, [earlier])])
    rare = counts.sum(axis=0) * counts.sum(axis=1).min() / counts.sum() < LEAST_EXPECTED
    counts = np.column_stack([counts[:, ~rare], counts[:, rare].sum(axis=1)])
    if counts[:, -1].sum() * counts.sum(axis=1).min() / counts.sum() < LEAST_EXPECTED:
        counts = counts[:, :-1]
    if counts.shape[1] < 2 or not counts.sum(axis=1).all():
        return 0.0, 1.0
    shares = counts / counts.sum(axis=1, keepdims=True)
    return float(np.abs(shares[0] - shares[1]).sum() / 2), float(chi2_contingency(counts).pvalue)
