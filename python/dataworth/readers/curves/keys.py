"""The keys that identify the curves of a table."""

import polars as pl

from dataworth.readers.grid import folded


def normalised_keys(keys: pl.DataFrame) -> pl.DataFrame:
    """Normalises keys as `where` does, so that Forest and forest are equal."""
    return pl.DataFrame(
        each if each.dtype.is_numeric() else _folded(each.cast(pl.String).fill_null("")) for each in keys
    )


def _folded(texts: pl.Series) -> pl.Series:
    """A key recurs in each of its curve's rows, and folding is slow."""
    distinct = texts.unique()
    return texts.replace_strict(distinct, folded(distinct.str.strip_chars()), return_dtype=pl.String)


def typed_keys(keys: pl.DataFrame) -> pl.DataFrame:
    """Converts the keys of a text file to numbers, unless that would change how they are written (007)."""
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
