"""The flags that give a pool of unlabelled rows, and that write the rows to label."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click

from dataworth.cli.options.files import TableFlags
from dataworth.cli.options.source import SourceFlags, check_flags_fit_source
from dataworth.cli.output import tell, warn_of
from dataworth.model.checks import user_path
from dataworth.model.errors import InputError
from dataworth.readers.table import find_column

if TYPE_CHECKING:
    import polars as pl

    from dataworth.campaign.deliveries import GivenPool

to_label_option = click.option(
    "--to-label",
    metavar="FILE",
    help="Save the rows to label in this file, with an empty column for their labels.",
)


@dataclass(frozen=True)
class PoolFlags:
    pool: Annotated[
        str | None,
        click.option(
            "--pool",
            metavar="FILE",
            help="A table of unlabelled rows to choose from. If they are the rows of DATA that have no "
            "label, give DATA again.",
        ),
    ]
    selector: Annotated[
        str | None,
        click.option(
            "--selector",
            metavar="NAME",
            help="How to choose the rows: auto, margin, random, or a selector from a plugin.  [default: "
            "auto]",
        ),
    ]
    id_column: Annotated[
        str | None,
        click.option(
            "--id", "id_column", metavar="COL", help="The pool's column of ids. It is not used as a feature."
        ),
    ]

    @property
    def are_given(self) -> bool:
        return (self.pool, self.selector, self.id_column) != (None, None, None)

    def labelled_file(self, source: SourceFlags) -> str:
        if source.data is None or source.curve.path is not None:
            raise InputError(
                "Choosing rows from a pool needs labelled rows to train on. Give a table and its --target "
                "instead of --curve."
            )
        check_flags_fit_source(from_curve=False)
        return source.data

    def read(
        self, data: str, labelled: "pl.DataFrame", target: str, flags: TableFlags
    ) -> tuple["GivenPool", str | None]:
        """The pool, and the exact name of its column of ids. Says what its file holds."""
        from dataworth.campaign.deliveries import GivenPool
        from dataworth.campaign.pool.files import read_pool
        from dataworth.campaign.rows.store import as_rows

        is_the_data = self.pool is None or _is_same_file(self.pool, data)
        if is_the_data and not user_path(data).is_file():
            # A pipe cannot be read again for the cells as they were written.
            pool = GivenPool(labelled)
        elif is_the_data:
            pool = read_pool(data, flags.options(), None)[1]
        else:
            table, pool = read_pool(self.pool or data, flags.options(), as_rows(labelled, target))
            tell(table.describe())
            warn_of(table.warnings)
        if is_the_data and pool.features.height != labelled.height:
            pool = GivenPool(labelled)
        id_column = None if self.id_column is None else find_column(pool.features.columns, self.id_column)
        if id_column == target:
            raise InputError(f"{target!r} is the target, so it cannot also be the id. Check the columns.")
        return replace(pool, warnings=(), is_the_data=is_the_data), id_column


def _is_same_file(one: str, other: str) -> bool:
    paths = [user_path(each) for each in (one, other)]
    return one == other or (all(map(Path.is_file, paths)) and paths[0].samefile(paths[1]))
