"""`dataworth forecast --by`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from dataworth.api.forecast import ForecastOptions, forecast
from dataworth.cli.many.flags import CurveFileFlags
from dataworth.cli.many.results import (
    CURVES_AT_ONCE,
    Tally,
    check_output,
    check_plotted,
    write_keyed_plot,
    write_rows,
)
from dataworth.cli.options.fail_if import Advice, note_advice
from dataworth.cli.output import show, warn_of
from dataworth.forecasting.many import Forecasts
from dataworth.model.checks import LARGEST_SIZE
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.protocols import Goal
from dataworth.model.wording import key_text
from dataworth.report.text.decisions import forecasts_text

_MAX_ROWS_AT_ONCE = 2**17


@dataclass(frozen=True, kw_only=True)
class ManyForecasts:
    """Without `at`, the sizes are `multiples` of what each curve owns. `goal_warnings` may refuse a curve."""

    at: list[int] | None
    multiples: Sequence[int]
    level: float
    goal: Goal | None
    goal_warnings: Callable[[Curve], list[Notice]]
    tally: Tally = field(default_factory=Tally)

    def run(
        self,
        source: CurveFileFlags,
        by: Sequence[str],
        options: ForecastOptions,
        *,
        output: str | None,
        as_json: bool,
        plot: str | None,
    ) -> None:
        check_output(output, [source.curve.path])
        rows_each, panels = len(self.at or self.multiples), {}
        most = min(CURVES_AT_ONCE, max(_MAX_ROWS_AT_ONCE // rows_each, 1))

        def frames() -> Iterator[pl.DataFrame]:
            for curves in source.stream(by, most) if plot is None else [source.read(by)]:
                if plot is not None:
                    check_plotted(len(curves))
                forecasts = forecast(curves, n_jobs=source.jobs, **options)
                if plot is not None:
                    panels.update(
                        {key: forecasts[key].plot for key in curves if key not in forecasts.problems}
                    )
                yield self._frame(forecasts)

        rows = self.tally.once_usable(frames())
        if output is None and not as_json:
            show(forecasts_text(pl.concat(rows, how="vertical_relaxed"), rows_each, self.level, self.goal))
        else:
            write_rows(rows, self.tally.notices, output=output, as_json=as_json)
        warn_of(self.tally.notices())
        write_keyed_plot(plot, panels)

    def _frame(self, forecasts: Forecasts) -> pl.DataFrame:
        curves = forecasts.curves
        usual = np.minimum(np.maximum(curves.owned, 1)[:, None] * self.multiples, LARGEST_SIZE)
        table = forecasts.to_frame(self.at or usual, level=self.level)
        serious = [has for (_, is_serious), has in forecasts._flags().items() if is_serious]
        by_curve = pl.DataFrame(
            {
                "metric": pl.Series(curves._wholes.metric.tolist(), dtype=pl.String),
                "owned": curves.owned,
                "confident": ~np.any([np.zeros(len(curves), bool), *serious], axis=0),
            }
        )
        self.tally.add_forecasts(forecasts)
        needed = np.zeros(len(curves))
        if self.goal is not None:
            by_curve = by_curve.hstack(self._goal_sizes(forecasts, self.goal))
            needed = by_curve["goal_size"].to_numpy()
        is_sure = by_curve["confident"].all() and not np.isnan(needed).any()
        note_advice(Advice(int(np.any(needed > curves.owned)), is_sure))
        by_curve = by_curve.with_columns(pl.when(pl.Series(forecasts.usable)).then(pl.col("metric", "owned")))
        added = by_curve[np.arange(len(curves)).repeat(table.height // len(curves))]
        table = table.rename(lambda name: f"{name}_key" if name in added.columns else name)
        return table.drop("warnings", "problem").hstack(added).hstack(table["warnings", "problem"])

    def _goal_sizes(self, forecasts: Forecasts, goal: Goal) -> pl.DataFrame:
        sizes: list[list[int | None]] = [[None, None]] * len(forecasts)
        for place in np.flatnonzero(forecasts.usable).tolist():
            one, key = forecasts.at(place), forecasts.curves.key_at(place)
            try:
                self.tally.add(key, self.goal_warnings(one.curve))
                sizes[place] = [one.size_for(goal.error, each) for each in (goal.confidence, 0.5)]
            except InputError as refusal:
                raise InputError(f"For {key_text(key)}: {refusal}") from None
        return pl.DataFrame(sizes, {"goal_size": pl.Int64, "even_odds_size": pl.Int64}, orient="row")
