"""Numbers as people write them: 1,234.5, 1.234,5, 1 234,5, (12), 12-, 82%, $5 and 10k."""

from collections.abc import Iterable

import polars as pl

from dataworth.model.wording import MULTIPLES
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import Decimal, option

MARKS: tuple[Decimal, Decimal] = (".", ",")

_CURRENCY = r"(?:\p{Sc} ?)?"
_FORM = {
    mark: (
        rf"^(?<open>\()?(?<sign>[-+])?{_CURRENCY}(?<inner_sign>-)?"
        rf"(?<whole>[1-9][0-9]{{0,2}}(?:[{groups}][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+[{groups}][0-9]{{3}}|[0-9]*)"
        rf"(?:[{mark}](?<part>[0-9]*))?(?:[eE](?<power>[-+]?[0-9]{{1,3}}))? ?"
        rf"(?<unit>[%{''.join(MULTIPLES)}])?{_CURRENCY}(?<close>[)-])?$"
    )
    for mark, groups in ((".", ", '\u2019_"), (",", ". '\u2019_"))
}
_THOUSANDS = r"^([-+]?[1-9][0-9]{0,2})\.([0-9]{3})$"
_POWERS = {"%": -2, **MULTIPLES}


def plain_characters(texts: pl.Series) -> pl.Series:
    """Replace wide digits, no-break spaces and the like by their plain forms.

    Superscripts, subscripts and fractions become unreadable instead, because 10⁶ is not 106.
    """
    return texts.str.replace_all(r"\p{No}", "\ufffd").str.normalize("NFKC")


def parse_numbers(texts: pl.Series, mark: Decimal, *, counts: bool = False) -> pl.Series:
    """Returns floats, with null for what is not a number. Only `counts` may be written as 10k or 2M."""
    plain = texts.cast(pl.Float64, strict=False)
    if plain.null_count() == texts.null_count():
        if mark == ".":
            return plain
        whole = ~texts.str.contains(".", literal=True)
        grouped = texts.str.replace(_THOUSANDS, "$1$2").cast(pl.Float64)
        return grouped.set(~(whole | texts.str.contains(_THOUSANDS)).fill_null(False), None)
    forms = plain_characters(texts).str.replace("^[\u2212\u2013]", "-").str.extract_groups(_FORM[mark])
    digits, part, unit = (
        pl.col("whole").str.replace_all(r"\D", ""),
        pl.col("part").fill_null(""),
        pl.col("unit"),
    )
    signs = pl.sum_horizontal(pl.col("sign", "inner_sign", "close").is_not_null())
    is_number = (
        ((digits != "") | (part != ""))
        & (signs <= 1)
        & (pl.col("open").is_not_null() == pl.col("close").eq_missing(")"))
        & (unit.is_null() | (unit == "%") | ((digits == pl.col("whole")) & counts))
    )
    # The unit moves the exponent, so 82.3% gives exactly the same float as 0.823.
    power = pl.col("power").cast(pl.Int64).fill_null(0) + unit.replace_strict(_POWERS, default=0)
    size = pl.format("0{}.{}e{}", digits, part, power).cast(pl.Float64, strict=False)
    negative = (signs == 1) & pl.col("sign").ne_missing("+")
    number = pl.when(is_number).then(pl.when(negative).then(-size).otherwise(size))
    numbers = forms.struct.unnest().select(number.alias(texts.name)).to_series()
    return plain.zip_with(plain.is_infinite().fill_null(False), numbers)


class Numbers:
    """A column of text, parsed with each decimal mark."""

    def __init__(self, texts: pl.Series, *, counts: bool = False) -> None:
        self.texts = texts
        point = parse_numbers(texts, ".", counts=counts)
        has_marks = texts.str.contains("[.,]").any()
        self.parsed_as = {".": point, ",": parse_numbers(texts, ",", counts=counts) if has_marks else point}

    @property
    def readable(self) -> pl.Series:
        return self.parsed_as["."].is_not_null() | self.parsed_as[","].is_not_null()

    @property
    def ambiguous(self) -> pl.Series:
        """The cells, such as 1,234, that are a different number with each decimal mark."""
        return self.texts.filter(self.parsed_as["."] != self.parsed_as[","])

    def votes(self, mark: Decimal) -> int:
        """How many cells are a number only with this decimal mark."""
        return int(self.readable.sum() - self.parsed_as[_other(mark)].count())

    def values(self, mark: Decimal) -> pl.Series:
        return self.parsed_as[mark].fill_null(self.parsed_as[_other(mark)])


def inferred_mark(columns: Iterable[Numbers]) -> Decimal | None:
    """The decimal mark that most of the unambiguous cells use, if there are any."""
    votes = dict.fromkeys(MARKS, 0)
    for column in columns:
        for mark in MARKS:
            votes[mark] += column.votes(mark)
    return max(MARKS, key=lambda mark: votes[mark]) if any(votes.values()) else None


def decimal_mark(column: Numbers, of_file: Decimal | None, plain_numbers: bool, log: ReadLog) -> Decimal:
    """The mark from the option, else from the column's own cells, else from the rest of the file."""
    mark = log.options.get("decimal") or inferred_mark([column]) or of_file
    if mark is None and (ambiguous := column.ambiguous).len():
        cell = f"{quoted(ambiguous[0])} in column {quoted(column.texts.name)}"
        fix = f"Set the decimal mark to '.' or ',' with {option('decimal')}."
        if not plain_numbers:
            raise log.refusal(f"the separator in {cell} may mark either decimals or thousands. {fix}")
        if "," in ambiguous[0]:
            log.warn("assumed-thousands", f"took the comma in {cell} as a thousands separator. {fix}")
        elif ambiguous.str.ends_with("00").all():  # Decimals are seldom this round.
            log.warn("assumed-thousands", f"took the point in {cell} as a decimal point. {fix}")
    if mark == "," and "decimal commas" not in log.remarks:
        log.remarks.append("decimal commas")
    return mark or "."


def _other(mark: Decimal) -> Decimal:
    return "," if mark == "." else "."
