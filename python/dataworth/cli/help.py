"""Help that lists a command's flags under headings, with the most useful ones first."""

from collections import defaultdict
from typing import Any

import click

FIRST = "Main options"
HEADINGS = {
    "Prices": "--example-cost --error-cost --predictions --predictions-per-year --lifetime-years "
    "--discount-rate --order-cost --cpu-cost --gpu-cost --test-label-cost --currency",
    "Price lists": "--prices --pack --tier --tiering --min-order --min-charge",
    "Goal": "--goal-error --confidence",
    "Limits": "--budget --owned --available --sizes --rounds --schedule",
    "Pools and suppliers": "--pool --to-label --selector --id --suppliers --supplier --trusted",
    "Output": "--json --csv --output --report --title --plot --fail-if",
    "Model and loss": "--target --label-separator --learner --metric --positive --fp-cost --fn-cost "
    "--cost-matrix",
    "Columns": "--feature --drop --group --unit --time --weight --chosen",
    "Splits": "--train-sizes --folds --repeats --test-size --test --protocol --seed",
    "Running": "--jobs --time-budget --keep-fits --scheduler --verbose",
    "Forecasting": "--forecaster --family --candidate --runtime",
    "Many curves": "--by --projects --compare",
    "Reading files": "--where --delimiter --decimal --encoding --header --skip-rows --sheet --missing",
    "Reading tables": "--date-order --text-column --merge-by",
    "Reading curves": "--curve --size-column --error-column --score-column --percent --best-per-size "
    "--full-size --classes",
}
_HEADING_OF = {flag: heading for heading, flags in HEADINGS.items() for flag in flags.split()}


class CommandWithHeadings(click.Command):
    """The flags in `first` open the help, followed by any that have no heading."""

    def __init__(self, *args: Any, first: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._first = first.split()

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rank = {flag: place for place, flag in enumerate(dict.fromkeys([*self._first, *_HEADING_OF]))}
        sections = defaultdict(list)
        for option in sorted(self.get_params(ctx), key=lambda each: rank.get(each.opts[-1], len(rank))):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                flag = option.opts[-1]
                sections[FIRST if flag in self._first else _HEADING_OF.get(flag, FIRST)].append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)
