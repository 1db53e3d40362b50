"""Labels as they come back from labellers and spreadsheets, spelt like the labels owned."""

import polars as pl

from dataworth.model.errors import InputError
from dataworth.model.wording import listed
from dataworth.readers.grid import MISSING_AMONG_VALUES
from dataworth.readers.log import quoted


def labels_like(known: pl.Series, labels: pl.Series) -> pl.Series:
    """1.0 and TRUE stand for the class 1, and "Yes" for "yes". A missing label becomes null."""
    if labels.dtype.is_numeric():
        labels = labels.fill_nan(None) if labels.dtype.is_float() else labels
        if known.dtype.is_float() or (known.dtype.is_integer() and labels.dtype.is_integer()):
            return labels
    elif labels.dtype.is_nested():
        raise InputError("A label is a list. Give one label for each row. Nothing was added.")
    classes = {str(each): each for each in known.drop_nulls().unique()}
    meanings: dict[object, list[object]] = {}
    for text, value in classes.items():
        meanings.setdefault(_meaning(text), []).append(value)

    def spelt(label: object) -> object:
        if label is None or (text := str(label).strip()) in classes:
            return None if label is None else classes[text]
        if len(alike := meanings.get(meaning := _meaning(text), [])) == 1:
            return alike[0]
        if not text or text.lower() in MISSING_AMONG_VALUES:
            return None
        return meaning if known.dtype.is_numeric() else text

    spellings = {label: spelt(label) for label in labels.unique()}
    values = [spellings[label] for label in labels]
    if not (known.dtype.is_numeric() or known.dtype == pl.Boolean):
        return pl.Series(
            labels.name,
            values,
            pl.String if known.dtype in (pl.Categorical, pl.Null) else known.dtype,
            strict=False,
        )
    if words := sorted({each for each in values if isinstance(each, str)}):
        raise InputError(
            f"Some labels are {listed(map(quoted, words))}, and the earlier ones are "
            f"{'true or false' if known.dtype == pl.Boolean else 'numbers'}. Correct them, or leave the "
            "label empty to skip a row. Nothing was added."
        )
    numbers = pl.Series(labels.name, values, pl.Float64, strict=False)
    cast = numbers.cast(known.dtype, strict=False)
    return cast if cast.cast(pl.Float64).equals(numbers) else numbers


def _meaning(text: str) -> object:
    word = text.strip().lstrip("'").casefold()
    try:
        return float({"true": "1", "false": "0"}.get(word, word.replace(",", ".")))
    except ValueError:
        return word
