"""A delivery to a campaign that has a pool: labels for its rows, rows from outside it, or both."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import Arrival, GivenLabels, GivenRows, NoLabelsError, repeated
from dataworth.campaign.pool.account import EXCLUDED, LABELLED, ORDERED
from dataworth.campaign.pool.finding import by_order_id, by_pool_id, by_values, check_unswapped, order_ids_in
from dataworth.campaign.pool.labels import labels_like
from dataworth.campaign.pool.store import Pool
from dataworth.campaign.records import OUTSIDE
from dataworth.campaign.rows.layout import find_new_classes, is_regression, named_columns
from dataworth.campaign.rows.owned import count_examples, owned_rows, owned_rows_or_none
from dataworth.campaign.rows.receive import corrected_labels, row_arrival, stored_rows
from dataworth.campaign.rows.store import StoredRows, has_label, is_filled, one_target, read_rows
from dataworth.measuring.data.frames import joined_frames
from dataworth.model.checks import Ints
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, listed
from dataworth.readers.log import quoted
from dataworth.storage.order_ids import ORDER_ID

# Labels that equal those of the order before are a retry, if chance would repeat them less often than this.
_RETRY_CHANCE = 1e-6


def pool_of(books: Books) -> Pool:
    return Pool(books.pool.parts, books.setup.measuring, books.setup.pool_id)


def label_arrival(books: Books, given: GivenLabels) -> Arrival:
    """Labels for the rows at the positions given, or else for all the rows of an order."""
    held, positions = owned_rows_or_none(books), _positions(books, given)
    labels = _respelt(held, one_target("labels", given.labels, positions.size))
    if held is not None and given.pool_rows is None and given.order is None and _is_retry(books, labels):
        return repeated("These are the labels of the previous order, which were added before.")
    return _arrival(books, held, positions, labels, np.zeros(positions.size, np.int64), None)


def table_arrival(books: Books, given: GivenRows, learner: Any, *, all_new: bool) -> Arrival:
    """Rows of the pool are found by their id or their values. The others are an ordinary delivery."""
    held, pool = owned_rows_or_none(books), pool_of(books)
    target = pool.parts[0].target if held is None else held.target
    rows, chosen = stored_rows(given, target, books.setup.measuring)
    rows = replace(rows, frame=rows.frame.with_columns(_respelt(held, rows.frame[rows.target])))
    positions = _find(books, held, rows, by_their_values=not all_new)
    is_inside, outside = positions != OUTSIDE, None
    if not is_inside.any() or (~is_inside & has_label(rows)).any():
        others = rows.where(~is_inside)
        if held is not None and pool.id_column not in held.frame.columns:
            others = replace(others, frame=others.frame.drop(pool.id_column or [], strict=False))
        outside = row_arrival(books, others, chosen[~is_inside], learner, all_new=all_new)
    arrival = outside
    if arrival is None or is_inside.any():
        labels = rows.frame[rows.target].filter(is_inside)
        arrival = _arrival(books, held, positions[is_inside], labels, chosen[is_inside], outside)
    return replace(arrival, warnings=(*given.warnings, *arrival.warnings))


def _respelt(held: StoredRows | None, labels: pl.Series) -> pl.Series:
    return labels if held is None else labels_like(held.frame[held.target], labels)


def _positions(books: Books, given: GivenLabels) -> Ints:
    if not books.pool.parts:
        raise InputError("labels= is for rows of a pool, and this campaign has none. Give the rows and y.")
    if given.pool_rows is None:
        order = books.order(given.order) if given.order else books.orders[-1] if books.orders else None
        if order is None or order.pool_rows is None:
            raise InputError("No rows of the pool were ordered. Ask for an order first, or give pool_rows.")
        return order.pool_rows
    return as_positions("pool_rows", given.pool_rows, books.pool.size)


def as_positions(name: str, given: Any, size: int) -> Ints:
    positions = np.asarray(given)
    is_whole = positions.ndim == 1 and positions.size and positions.dtype.kind in "iu"
    if not is_whole or positions.min() < 0 or positions.max() >= size:
        raise InputError(f"{name} must be a list of positions, from 0 to {size - 1:,}.")
    return positions.astype(np.int64)


def _is_retry(books: Books, labels: pl.Series) -> bool:
    """Whether these are the previous order's labels. A new order may be placed before a call is retried."""
    if len(books.orders) < 2 or (before := books.orders[-2].pool_rows) is None or before.size != len(labels):
        return False
    shares = labels.alias("label").value_counts()["count"].to_numpy() / len(labels)
    is_unlikely = (shares**2).sum() ** len(labels) < _RETRY_CHANCE
    return bool(is_unlikely) and owned_labels(books, before, as_delivered=True).to_list() == labels.to_list()


def owned_labels(books: Books, positions: Ints, *, as_delivered: bool = False) -> pl.Series:
    """The label of each of these rows of the pool, or null."""
    if not books.row_files:
        return pl.Series([None] * positions.size)
    held = read_rows(books.row_files) if as_delivered else owned_rows(books)
    places = {position: place for place, position in enumerate(books.origins.tolist()) if position != OUTSIDE}
    return held.frame[held.target].gather(
        pl.Series(list(map(places.get, positions.tolist())), dtype=pl.Int64)
    )


def _find(books: Books, held: StoredRows | None, rows: StoredRows, *, by_their_values: bool) -> Ints:
    """Each row's position in the pool, or OUTSIDE. Tries dataworth's id, the pool's id, then the values."""
    pool, ids, account = pool_of(books), order_ids_in(rows), books.pool
    found = by_order_id(pool, ids, pool.parts[0].target)
    if ORDER_ID in rows.frame.columns:
        is_unknown = (found == OUTSIDE) & is_filled(rows.frame[ORDER_ID])
        if is_unknown.any():
            raise unknown_ids(rows.frame[ORDER_ID].filter(is_unknown))
    if pool.id_column in rows.frame.columns and (found == OUTSIDE).any():
        found = np.where(
            found == OUTSIDE, by_pool_id(pool, rows, np.flatnonzero(account.state != EXCLUDED)), found
        )
    if (places := np.flatnonzero(found != OUTSIDE)).size:
        known = pool.rows(found[places], held)
        check_unswapped(known, rows.at(places), pool.non_features(known), places + 1)
    like = held or pool.rows(np.zeros(1, np.int64), None)
    features = set(like.frame.columns) - {like.target, *named_columns(like, pool.options)}
    if rows.is_table and like.is_table and not features <= set(rows.frame.columns):
        column = next((name for name in (pool.id_column, ORDER_ID) if name in rows.frame.columns), None)
        if column is not None and (is_unmatched := (found == OUTSIDE) & has_label(rows)).any():
            raise unknown_ids(rows.frame[column].filter(is_unmatched))
    elif by_their_values and (rest := found == OUTSIDE).any():
        # Of equal rows, those that are still awaited are matched first.
        ordered = np.setdiff1d(np.flatnonzero(account.order), found)
        ordered = ordered[np.argsort(account.state[ordered], kind="stable")]
        matches = by_values(pool, rows.where(rest), held, ordered)
        waiting = np.sum(account.state[matches[matches != OUTSIDE]] == ORDERED)
        # An ordinary delivery may share a few rows with an order by chance.
        if np.mean(matches != OUTSIDE) > 0.5 or waiting > account.count(ORDERED) / 2:
            found[rest] = matches
    return found


def unknown_ids(ids: pl.Series, subject: str = "This campaign's pool has no row") -> InputError:
    names = listed(quoted(each or "") for each in ids.cast(pl.String).unique(maintain_order=True))
    return InputError(
        f"{subject} with the {quoted(ids.name)} {names}. Check that the file was "
        f"written for this campaign, and that its ids were not changed. Nothing was added."
    )


def _arrival(
    books: Books,
    held: StoredRows | None,
    positions: Ints,
    labels: pl.Series,
    chosen: Ints,
    outside: Arrival | None,
) -> Arrival:
    """What is new in these labels, followed by any rows from `outside` the pool."""
    places = one_label_each(positions, labels)
    positions, labels, chosen = positions[places], labels[places], chosen[places]
    state, is_labelled = books.pool.state[positions], is_filled(labels)
    if outside is None and not is_labelled.any():
        raise _no_labels(books, positions)
    is_old = is_labelled & np.isin(state, (LABELLED, EXCLUDED))
    is_new, skipped = is_labelled & ~is_old, positions[~is_labelled & (state == ORDERED)]
    warnings = [] if outside is None or outside.rows is None else list(outside.warnings)
    has_new = bool(is_new.any() or skipped.size or (outside and outside.rows))
    if held is not None and is_old.any():
        now, first = (owned_labels(books, positions[is_old], as_delivered=each) for each in (False, True))
        versions = zip(labels.filter(is_old), now, first, strict=True)
        is_changed = np.array([None not in known and new not in known for new, *known in versions])
        if is_changed.any():
            warnings.append(corrected_labels(places[is_old][is_changed], has_new=has_new))
        if same := int(np.sum(~is_changed)):
            warnings.append(
                Notice("repeated-rows", f"Left out {counted(same, 'rows')} that were added before.")
            )
    if not has_new:
        return repeated("These labels were added before.")
    if skipped.size:
        message = (
            f"{counted(skipped.size, 'rows')} came back with no label. A skipped row is not charged, and is "
            "not ordered again. If its label comes later, add it then."
        )
        warnings.append(Notice("skipped-pool-rows", message))
    positions, chosen, found = positions[is_new], _rounds(books, positions, chosen)[is_new], []
    if positions.size:
        rows = pool_of(books).rows(positions, held)
        found.append(replace(rows, frame=rows.frame.with_columns(labels.filter(is_new).alias(rows.target))))
        if held is not None and not is_regression(held):
            warnings += find_new_classes(held, found[0])
    if outside is not None and outside.rows is not None:
        found.append(others := read_rows([outside.rows]))
        positions = np.append(positions, np.full(len(others), OUTSIDE))
        chosen = np.append(chosen, outside.chosen if outside.chosen.size else np.zeros(len(others), np.int64))
    if not found:
        return Arrival(examples=0, warnings=tuple(warnings), skipped_rows=skipped)
    rows = replace(found[0], frame=joined_frames([each.frame for each in found]))
    return Arrival(
        examples=count_examples(held, rows, books.setup.measuring),
        warnings=tuple(warnings),
        rows=rows.to_parquet(),
        pool_rows=positions,
        skipped_rows=skipped,
        chosen=chosen,
    )


def _no_labels(books: Books, positions: Ints) -> NoLabelsError:
    message = (
        "None of these rows has a label, so nothing was added. Add them when their labels are filled in. If "
        "the labels are in another column, name it with --target (y= in Python)."
    )
    if (order := books.open_order) is not None and np.isin(positions, order.waiting_rows).any():
        message += (
            f" Order {order.number} is still open. If no labels will come, close it with 'campaign close' "
            "(close_order() in Python)."
        )
    return NoLabelsError(message)


def one_label_each(positions: Ints, labels: pl.Series) -> Ints:
    """The index of one label for each distinct row. Rejects a row that has two different labels."""
    rows = pl.DataFrame(
        {"position": positions, "label": labels, "has_label": is_filled(labels)}
    ).with_row_index()
    disputed = rows.filter("has_label").filter(pl.col("label").n_unique().over("position") > 1)
    if len(disputed):
        raise InputError(
            f"The same row is given different labels (row {listed(disputed['index'] + 1)}). Keep one label "
            f"for each, or merge them with --merge-by. Nothing was added."
        )
    kept = rows.sort("has_label", descending=True, maintain_order=True).unique("position", keep="first")
    return np.sort(kept["index"].to_numpy()).astype(np.int64)


def _rounds(books: Books, positions: Ints, given: Ints) -> Ints:
    """Whether each row was chosen. The ledger records this for ordered rows, and `given` has the others."""
    random_rows = np.concatenate([positions[:0], *(order.random_rows for order in books.orders)])
    return np.where(books.pool.order[positions] > 0, ~np.isin(positions, random_rows), given)
