"""The flags that say which columns of a table are the target, the features, the groups and so on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import click

from dataworth.cli.output import tell, warn_of
from dataworth.measuring.options import MeasureOptions
from dataworth.model.errors import InputError
from dataworth.readers.table import Table

if TYPE_CHECKING:
    import polars as pl

_EVERY_ROW = ""

chosen_option = click.option(
    "--chosen",
    metavar="[COL]",
    is_flag=False,
    flag_value=_EVERY_ROW,
    help="Declare that another tool chose the rows, as in active learning. COL marks each chosen row with "
    "yes or with the number of its round. Without COL, all rows count as chosen.",
)


def chosen_in(table: Table, flag: str | None) -> str | bool | None:
    """What --chosen means to `measure`: a column's exact name, or True for every row."""
    return None if flag is None else flag == _EVERY_ROW or table.column(flag)


@dataclass(frozen=True)
class Target:
    """The exact names of the columns to predict. With a `separator`, each cell is a list of labels."""

    names: list[str]
    separator: str | None

    @property
    def argument(self) -> str | list[str]:
        """The target as `measure` takes it."""
        return self.names[0] if len(self.names) == 1 else self.names

    def prepare(self, table: Table) -> "pl.DataFrame":
        """Prints the table's description and warnings, and returns its rows with the labels split."""
        import polars as pl

        from dataworth.readers.grid import is_multi_label_warning

        name = self.names[0]
        tell(table.describe(name if len(self.names) == 1 else None))
        if self.separator is None:
            warn_of(table.warnings)
            return table.frame
        name = table.column(name)
        if self.separator == " ":
            tell("Each word of the target counts as one label.")
        elif table.frame[name].has_nulls():
            tell(
                "A row with an empty target counts as unlabelled. If no label applies to a row, write "
                f"{self.separator!r} as its target."
            )
        warn_of(each for each in table.warnings if not is_multi_label_warning(each, name))
        label = pl.element().str.strip_chars()
        return table.frame.with_columns(
            pl.col(name).cast(pl.String).str.split(self.separator).list.eval(label.filter(label != ""))
        )


@dataclass(frozen=True)
class ColumnFlags:
    target: Annotated[
        tuple[str, ...],
        click.option(
            "--target",
            metavar="COL",
            multiple=True,
            help="The column to predict, by name or by number (-1 is the last). Repeat it for several 0/1 "
            "labels or several regression targets.",
        ),
    ]
    label_separator: Annotated[
        str | None,
        click.option(
            "--label-separator",
            metavar="TEXT",
            help="The text that separates the labels, if the target has several labels in each cell.",
        ),
    ]
    group: Annotated[
        str | None,
        click.option(
            "--group",
            metavar="COL",
            help="A column of group ids. A group is never in both the training set and the test set.",
        ),
    ]
    time: Annotated[
        str | None,
        click.option(
            "--time",
            metavar="COL",
            help="A column of dates or times. The latest rows are used for testing, and earlier ones for "
            "training.",
        ),
    ]
    weight: Annotated[
        str | None,
        click.option(
            "--weight", metavar="COL", help="A column of sample weights, used in both training and scoring."
        ),
    ]
    chosen: Annotated[str | None, chosen_option]
    features: Annotated[
        tuple[str, ...],
        click.option(
            "--feature",
            "features",
            metavar="COL",
            multiple=True,
            help="A column or nested field to use as a feature. May be repeated.  [default: all but the "
            "target]",
        ),
    ]
    drop: Annotated[
        tuple[str, ...],
        click.option(
            "--drop",
            metavar="COL",
            multiple=True,
            help="A column or nested field to leave out of the features. May be repeated.",
        ),
    ]

    def target_in(self, table: Table, *, suggest_curve: bool, splits_labels: bool) -> Target:
        from dataworth.readers.grid import is_multi_label_warning

        if not self.target:
            last = table.frame.columns[-1]
            hint = " If the file is a learning curve, put --curve before it." if suggest_curve else ""
            raise InputError(
                f"Say which column to predict, as in --target {last!r}, or -1 for the last.{hint}"
            )
        names, separator = list(dict.fromkeys(map(table.column, self.target))), self.label_separator
        can_split = splits_labels and len(names) == 1
        if separator is not None and not (separator and can_split):
            raise InputError(
                "--label-separator needs a non-empty text and exactly one --target, and it does not work "
                "with a campaign or a pool. If you leave it out, each set of labels counts as one class."
            )
        # The reader joins each list of labels with spaces, and says so.
        if can_split and any(is_multi_label_warning(each, names[0]) for each in table.warnings):
            separator = separator or " "
        return Target(names, separator)

    def options(self, table: Table, target: Target) -> MeasureOptions:
        """The options of `measure` that name columns, with their exact names."""
        from dataworth.measuring.data.frames import PANDAS_INDEX, nested_columns

        def column_or_field(name: str) -> str:
            is_field = nested_columns(table.frame, name) or name.startswith(PANDAS_INDEX)
            return name if is_field else table.column(name)

        groups, time, weight = (
            None if name is None else table.column(name) for name in (self.group, self.time, self.weight)
        )
        features, drop = list(map(column_or_field, self.features)), list(map(column_or_field, self.drop))
        chosen = chosen_in(table, self.chosen)
        for name in target.names:
            if name in (groups, time, weight, chosen, *features, *drop):
                raise InputError(
                    f"{name!r} is the target, so it cannot be used for anything else. Check the columns."
                )
        return MeasureOptions(
            groups=groups, time=time, sample_weight=weight, chosen=chosen, features=features, drop=drop
        )
