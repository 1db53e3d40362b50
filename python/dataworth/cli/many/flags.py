"""The flags for a file of many curves, and reading it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Annotated

import click

from dataworth.cli.options.files import CurveFlags
from dataworth.cli.options.source import SourceFlags, check_flags_fit_source
from dataworth.cli.output import tell, warn_of
from dataworth.model.curves import Curves
from dataworth.model.errors import InputError
from dataworth.model.wording import counted

if TYPE_CHECKING:
    from dataworth.cli.many.projects import ProjectTable
    from dataworth.readers.curves.many import CurveTable

by_option = click.option(
    "--by",
    metavar="COL",
    multiple=True,
    help="The column that identifies each curve, if --curve has many. May be repeated.",
)
table_option = click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="With --by, save the results as a .csv, .tsv, .json or .parquet file.",
)


def check_needs_by(by: Sequence[str], flags: dict[str, object]) -> None:
    for flag, value in flags.items():
        if value and not by:
            raise InputError(
                f"{flag} is for a file of many curves. Add --by with the column that identifies each curve."
            )


@dataclass(frozen=True)
class ManyFlags:
    by: Annotated[tuple[str, ...], by_option]
    projects_file: Annotated[
        str | None,
        click.option(
            "--projects",
            "projects_file",
            metavar="FILE",
            help="A table of prices and limits, with a row for each curve. It must have the columns of --by.",
        ),
    ]

    def __post_init__(self) -> None:
        check_needs_by(self.by, {"--projects": self.projects_file})

    def projects(self) -> "ProjectTable":
        from dataworth.cli.many.projects import ProjectTable  # This loads polars.

        return ProjectTable(self.projects_file, self.by)


@dataclass(frozen=True)
class CurveFileFlags:
    """The part of `SourceFlags` that does not train."""

    curve: CurveFlags
    metric: Annotated[
        str | None,
        click.option("--metric", metavar="NAME", help="The name of the loss, if the file does not give it."),
    ]
    unit: Annotated[
        str | None,
        click.option("--unit", metavar="WORDS", help="What the sizes count, such as tokens. [default: rows]"),
    ]
    jobs: Annotated[
        int | None,
        click.option(
            "--jobs", type=int, metavar="N", help="The maximum number of threads. [default: all cores]"
        ),
    ]

    @classmethod
    def of(cls, source: SourceFlags) -> "CurveFileFlags":
        if source.data is not None:
            raise InputError(
                f"--by works only on a file of curves. If {source.data} is one, give it as --curve."
            )
        check_flags_fit_source(from_curve=True)
        return cls(source.curve, source.measuring.metric, source.measuring.unit, source.measuring.jobs)

    def read(self, by: Sequence[str]) -> Curves:
        """Reads the file whole, and says how it was read."""
        table = self._table(by)
        curves = table.whole()
        _tell_of(table, len(curves))
        return curves

    def stream(self, by: Sequence[str], most: int) -> Iterator[Curves]:
        """Like `read`, but yields at most `most` curves at a time."""
        table, count = self._table(by), 0
        for curves, following in pairwise(chain(table.blocks(), [None])):
            assert curves is not None
            count += len(curves)
            if following is None:
                _tell_of(table, count)
            yield from curves.blocks(most)

    def _table(self, by: Sequence[str]) -> "CurveTable":
        from dataworth.readers.curves.many import CurveTable  # This loads polars.

        if self.curve.path is None:
            raise InputError("No curves were given. Give the file of curves with --curve.")
        return CurveTable(self.curve.path, by, self.curve.options(self.metric, self.unit))


def _tell_of(table: "CurveTable", count: int) -> None:
    tell(f"Read {counted(count, 'curves')} from {table.log.source} ({'; '.join(table.log.remarks)}).")
    warn_of(table.log.warnings)
