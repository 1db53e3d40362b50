"""The keys that tell a table's curves apart."""

import polars as pl

from dataworth.readers.grid import folded


def key_looks(keys: pl.DataFrame) -> pl.DataFrame:
    """Equal for the keys that `where` does not tell apart, such as Forest and forest."""
    return pl.DataFrame(
        each if each.dtype.is_numeric() else _look(each.cast(pl.String).fill_null("")) for each in keys
    )


def _look(texts: pl.Series) -> pl.Series:
    """A key recurs in each of its curve's rows, and folding is slow."""
    distinct = texts.unique()
    return texts.replace_strict(distinct, folded(distinct.str.strip_chars()), return_dtype=pl.String)


def typed_keys(keys: pl.DataFrame) -> pl.DataFrame:
    """The keys of a text file. They are numbers only if those are written the same way, unlike 007."""
    return pl.DataFrame(map(_typed, keys))


def _typed(texts: pl.Series) -> pl.Series:
    whole, numbers = (texts.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
    if whole.cast(pl.String).equals(texts):
        return whole
    written = numbers.cast(pl.String)
    is_same = (written.eq_missing(texts) | written.str.strip_suffix(".0").eq_missing(texts)).all()
    return (
        numbers if is_same and numbers.is_finite().all() and numbers.n_unique() == texts.n_unique() else texts
    )
