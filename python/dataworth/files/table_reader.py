"""Reading a table."""

from os import PathLike
from typing import Unpack

from dataworth.files.cells import read_cells
from dataworth.files.column_kinds import typed_frame
from dataworth.files.read_options import TableOptions, checked
from dataworth.files.reading import Reading
from dataworth.files.source import source_name
from dataworth.files.table import Table, find_column


def read_table(path: str | PathLike[str], **options: Unpack[TableOptions]) -> Table:
    given = checked(options, TableOptions)
    reading = Reading(source_name(path), given)
    cells = read_cells(path, reading)
    as_text = {find_column(cells.frame.columns, name) for name in given.get("text_columns", ())}
    frame = typed_frame(cells, as_text, given.get("date_order"), reading)
    return Table(frame, reading.source, tuple(reading.remarks), tuple(reading.warnings))
