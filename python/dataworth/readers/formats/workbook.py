"""Excel workbooks, from bytes to a grid of cells."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import IO

import fastexcel
import numpy as np
import polars as pl

from dataworth.model.errors import InputError, unknown_name
from dataworth.model.wording import listed
from dataworth.readers import size_limits
from dataworth.readers.grid import Grid
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import option
from dataworth.readers.source import UNPACKING_ERRORS, chunks

# Matches the address of a cell that has a value. A cell that is only formatted takes no memory.
_ADDRESS = r"""<(?:\w+:)?c\s(?:[^<>]*\s)?r=["']([A-Za-z]+)(\d+)["'][^<>/]*>\s*<[^/]"""
_BARE_FORMULA = r"""r="(\w+)"(?: s="\d+"| t="n")*><f[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"""
# A sheet may span this many cells however few it fills.
_SMALL_SPAN = 500_000
_SHARED_TEXT = r"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d+)"""


def read_workbook(data: bytes, log: ReadLog) -> Grid:
    """The sheet that the options name, else the first that holds a table."""
    try:
        _scan_sheets(data, log)
        book = fastexcel.read_excel(data)
        name = _chosen_sheet(book, log)
        frame = _cells(book, name)
    except InputError:
        raise
    except (fastexcel.FastExcelError, *UNPACKING_ERRORS, KeyError) as cause:
        why = str(cause).split("\n")[0]
        raise log.refusal(f"it cannot be read as a workbook ({why}). Save it again as xlsx or CSV.") from None
    log.remarks.append(f"sheet {quoted(name)}")
    skipped = min(log.options.get("skip_rows") or 0, frame.height)
    lines = np.arange(skipped, frame.height) + 1
    return Grid(frame.slice(skipped), lines, np.full(lines.size, frame.width))


def _chosen_sheet(book: fastexcel.ExcelReader, log: ReadLog) -> str:
    names = book.sheet_names
    if (wanted := log.options.get("sheet")) is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        known = numbered | {name.strip().casefold(): name for name in names}
        if (found := known.get(str(wanted).strip().casefold())) is None:
            raise unknown_name("sheet", str(wanted), names)
        return found
    sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in names)
    shapes = {
        each.name: (each.height, each.width) for each in sheets if each.visible == "visible" and each.height
    }
    tables = [name for name, shape in shapes.items() if min(shape) > 1] or list(shapes)
    if not tables:
        raise log.refusal("its sheets are empty. Give a file that has a row for each example.")
    if len(tables) > 1:
        log.warn(
            "several-sheets",
            f"read sheet {quoted(tables[0])}, and not {listed(map(quoted, tables[1:]))}. To read another "
            f"sheet, use {option('sheet')}.",
        )
    return tables[0]


def _cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    texts = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    return pl.DataFrame([_unrounded(*pair) for pair in zip(texts, numbers, strict=True)])


def _unrounded(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number to nine decimals when it gives it as text."""
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, texts)


def _scan_sheets(data: bytes, log: ReadLog) -> None:
    """Enforce the size limits before fastexcel, which has none, loads a sheet. No cell is read here.

    fastexcel allocates a block that spans a sheet's farthest cells, with a copy of a shared text for each
    use, so a small file can fill the memory. It also takes a formula with no saved value for an empty cell.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if any(name.endswith("workbook.bin") for name in names):
            raise log.refusal("it is a binary workbook. Save it as xlsx or CSV.")
        lengths: list[int] = []
        uses: Counter[int] = Counter()
        formulas: list[str] = []
        for name in names:
            with archive.open(name) as member:
                places = []
                for piece in _xml_chunks(member, log):
                    if name.lower().endswith("sharedstrings.xml"):
                        lengths += [len(each) for each in re.findall(r"(?s)si[\s>].*?</(?:\w+:)?si>", piece)]
                        continue
                    text = pl.Series([piece])
                    places.append(_groups(text, _ADDRESS))
                    formulas += _groups(text, _BARE_FORMULA)["1"].head(3).to_list()
                    uses.update(_groups(text, _SHARED_TEXT)["1"].cast(pl.Int64, strict=False).drop_nulls())
                if places:
                    _check_span(pl.concat(places), log)
    size_limits.check_bytes(log.source, sum(length * uses[at] for at, length in enumerate(lengths)))
    if formulas:
        log.warn(
            "formulas-without-values",
            f"some formulas have no saved value (in {', '.join(formulas[:3])}), so they count as missing. "
            "Open the workbook in a spreadsheet program, and save it again.",
        )


def _check_span(places: pl.DataFrame, log: ReadLog) -> None:
    """`places` has the letters and the row number of each cell."""
    if places.is_empty():
        return
    letters, rows = places["1"], places["2"].cast(pl.Float64).clip(0, 1e15)
    columns = letters.replace_strict(
        {each: _column_number(each) for each in letters.unique()}, return_dtype=pl.Float64
    )
    height, width = int(rows.to_numpy().max()), int(columns.to_numpy().max())
    if height * width > max(_SMALL_SPAN, 10 * rows.n_unique() * columns.n_unique()):
        far = "".join(places.row((rows * columns).arg_max() or 0))
        raise log.refusal(
            f"cell {far:.20} lies far from the rest of its sheet. Clear it, and save the file again."
        )
    size_limits.check_shape(log.source, height, width, parsed=True)


def _xml_chunks(member: IO[bytes], log: ReadLog) -> Iterator[str]:
    """XML in pieces that end between rows, or between shared texts."""
    rest = b""
    for chunk in chunks(member, log.source):
        end = max(chunk.rfind(b"row>") + 4, chunk.rfind(b"si>") + 3)
        if end < 4:
            end = len(chunk)
        yield (rest + chunk[:end]).decode("latin-1")
        rest = chunk[end:]
    yield rest.decode("latin-1")


def _groups(text: pl.Series, pattern: str) -> pl.DataFrame:
    return text.str.extract_all(pattern)[0].str.extract_groups(pattern).struct.unnest()  # type: ignore[no-any-return]


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters[:8].upper())))
