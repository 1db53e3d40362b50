"""The flags that say how to read a table or a curve file."""

from dataclasses import dataclass
from typing import Annotated

import click

from dataworth.cli.options.groups import given
from dataworth.cli.options.types import Count
from dataworth.cli.output import tell, warn_of
from dataworth.model.curve import Curve
from dataworth.model.wording import counted
from dataworth.readers.options import CurveOptions, DateOrder, Decimal, FileOptions, TableOptions
from dataworth.readers.table import Table, load_table


def _conditions(
    _context: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[str]] | None:
    conditions: dict[str, list[str]] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise click.BadParameter("give a column and a value, as in model=forest.")
        conditions.setdefault(name, []).append(value)
    return conditions or None


@dataclass(frozen=True)
class FileFlags:
    """The flags that tables and curve files share."""

    delimiter: Annotated[
        str | None,
        click.option(
            "--delimiter", metavar="CHAR", help="The separator between cells: one character, tab or space."
        ),
    ]
    decimal: Annotated[
        Decimal | None,
        click.option(
            "--decimal",
            type=click.Choice([".", ","]),
            help="The decimal mark, if a number such as 1,234 is ambiguous.",
        ),
    ]
    encoding: Annotated[
        str | None,
        click.option(
            "--encoding",
            metavar="NAME",
            help="The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.",
        ),
    ]
    header: Annotated[
        bool | None,
        click.option("--header/--no-header", default=None, help="Whether the table has a header row."),
    ]
    skip_rows: Annotated[
        int | None,
        click.option(
            "--skip-rows",
            type=Count(least=0),
            metavar="N",
            help="The number of lines to skip above the table.",
        ),
    ]
    sheet: Annotated[
        str | None,
        click.option(
            "--sheet", metavar="NAME", help="The sheet of a workbook, by name or by number (the first is 1)."
        ),
    ]
    missing: Annotated[
        tuple[str, ...],
        click.option(
            "--missing",
            metavar="MARK",
            multiple=True,
            help="The text that marks a missing value. It replaces the default marks. May be repeated.",
        ),
    ]
    where: Annotated[
        dict[str, list[str]] | None,
        click.option(
            "--where",
            metavar="COL=VALUE",
            multiple=True,
            callback=_conditions,
            help="Use only the rows with this value. Repeat it to filter on more columns, or to allow more "
            "values.",
        ),
    ]

    def options(self) -> FileOptions:
        return FileOptions(
            delimiter=self.delimiter,
            decimal=self.decimal,
            encoding=self.encoding,
            header=self.header,
            skip_rows=self.skip_rows,
            sheet=self.sheet,
            missing=self.missing,
            where=self.where,
        )


@dataclass(frozen=True)
class TableFlags:
    file: FileFlags
    date_order: Annotated[
        DateOrder | None,
        click.option(
            "--date-order",
            type=click.Choice(["day-first", "month-first"]),
            help="How to read a date such as 01/02/2024.",
        ),
    ]
    text_columns: Annotated[
        tuple[str, ...],
        click.option(
            "--text-column",
            "text_columns",
            metavar="COL",
            multiple=True,
            help="A column to keep as text, such as a code made of digits. May be repeated.",
        ),
    ]
    merge_by: Annotated[
        str | None,
        click.option(
            "--merge-by",
            metavar="COL",
            help="A column of item ids. The annotations of each item are merged into one row by majority "
            "vote.",
        ),
    ]

    def read(self, path: str) -> Table:
        """The caller prints the table's description and its warnings."""
        return load_table(path, **self.options())

    def options(self) -> TableOptions:
        """The options that were given."""
        flagged: TableOptions = {
            **self.file.options(),
            "date_order": self.date_order,
            "text_columns": self.text_columns,
            "merge_by": self.merge_by,
        }
        return given(flagged)

    def cell_options(self) -> TableOptions:
        """The options that say what cells mean and which rows count, and not how one file is laid out."""
        return given(
            TableOptions(
                missing=self.file.missing,
                date_order=self.date_order,
                text_columns=self.text_columns,
                where=self.file.where,
                merge_by=self.merge_by,
            )
        )


@dataclass(frozen=True)
class CurveFlags:
    path: Annotated[
        str | None,
        click.option(
            "--curve",
            "path",
            metavar="FILE",
            help="A learning curve that is already measured: a file of training sizes, with the error or "
            "accuracy at each.",
        ),
    ]
    size_column: Annotated[
        str | None, click.option("--size-column", metavar="COL", help="The column of training sizes.")
    ]
    error_column: Annotated[
        tuple[str, ...],
        click.option(
            "--error-column",
            metavar="COL",
            multiple=True,
            help="The column of results, if lower is better. Repeat it if each seed has its own column.",
        ),
    ]
    score_column: Annotated[
        tuple[str, ...],
        click.option(
            "--score-column",
            metavar="COL",
            multiple=True,
            help="The column of results, if higher is better. Repeat it if each seed has its own column.",
        ),
    ]
    percent: Annotated[
        bool | None,
        click.option("--percent/--no-percent", default=None, help="Whether the results are percentages."),
    ]
    best_per_size: Annotated[
        bool,
        click.option(
            "--best-per-size",
            is_flag=True,
            help="If the file has tuning runs, keep only those with the best settings at each size.",
        ),
    ]
    full_size: Annotated[
        int | None,
        click.option(
            "--full-size",
            type=Count(),
            metavar="N",
            help="The number of examples that a size of 100% or 'all' stands for.",
        ),
    ]
    classes: Annotated[
        int | None,
        click.option(
            "--classes",
            type=Count(),
            metavar="N",
            help="The number of classes, if the sizes are counted per class.",
        ),
    ]
    file: FileFlags

    def options(self, metric: str | None, unit: str | None) -> CurveOptions:
        """The options that were given."""
        options: CurveOptions = {
            **self.file.options(),
            "size_column": self.size_column,
            "error_column": self.error_column,
            "score_column": self.score_column,
            "percent": self.percent,
            "best_per_size": self.best_per_size,
            "full_size": self.full_size,
            "classes": self.classes,
            "metric": metric,
            "unit": unit,
            # A command's --owned is what the buyer has now, which may be more than the curve was measured on.
            "owned": None,
        }
        return given(options)

    def read(self, path: str, metric: str | None, unit: str | None) -> Curve:
        """Read a curve file, and say how it was read. The caller prints the curve's own warnings."""
        from dataworth.readers.curves.read import load_curve

        curve, log = load_curve(path, **self.options(metric, unit))
        fits = f"{counted(len(curve), 'fits')} at {counted(curve.sizes.size, 'sizes')}"
        tell(f"Read {fits} from {log.source} ({'; '.join(log.remarks)}).")
        warn_of(each for each in log.warnings if each not in curve.warnings)
        return curve
