"""The rows of `dataworth sweep`, a block at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from dataworth.api.sweep import horizon_notice, sweep
from dataworth.cli.many.projects import ProjectTable
from dataworth.cli.many.results import Tally
from dataworth.cli.options.fail_if import note_advice
from dataworth.cli.options.prices import PRICE_FLAGS, complete_costs, flags_text
from dataworth.cli.options.scenarios import ScenarioGrid
from dataworth.forecasting.many import Forecasts
from dataworth.model.checks import Floats
from dataworth.model.costs import Costs, with_changes
from dataworth.model.curves import Curves
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.planning.sweep import Sweep

# The other arguments of `Costs` that can set each price.
_ALTERNATIVES = {
    "per_example": ("tiers", "packs"),
    "predictions": ("predictions_per_year",),
    "per_cpu_second": ("per_gpu_hour",),
    "per_gpu_hour": ("per_cpu_second",),
}


@dataclass(kw_only=True)
class SweepRows:
    """`flagged` has the arguments of `Costs` in the first scenario, and `options` other ones of `sweep`."""

    grid: ScenarioGrid
    flagged: dict[str, Any]
    projects: ProjectTable
    owned: int | None
    available: int | None
    options: dict[str, Any]
    with_confidence: bool
    tally: Tally = field(default_factory=Tally)
    _at_horizon: int = 0
    _count: int = 0

    def __post_init__(self) -> None:
        for name, values in self.grid.prices.items():
            if values.size > 1 and self._projects_set(name):
                raise InputError(
                    f"{PRICE_FLAGS.get(name, '--budget')} has several values, but --projects gives it "
                    "too. Leave out one of the two."
                )

    def check_complete(self, *, loss_is_money: bool) -> None:
        needed = ["per_example", *([] if loss_is_money else ["per_error"]), "predictions"]
        if missing := [
            PRICE_FLAGS[name]
            for name in needed
            if self.flagged.keys().isdisjoint(_ways_to_set(name)) and not self._projects_set(name)
        ]:
            raise InputError(
                f"The prices are incomplete. Add {flags_text(missing)}, as flags or in --scenarios."
            )

    def of_learners(self, forecasts: list[Forecast]) -> Iterator[pl.DataFrame]:
        for forecast in forecasts:
            name = [pl.lit(forecast.curve.learner, pl.String).alias("learner")] * (len(forecasts) > 1)
            yield from self._frames(forecast, name)

    def of_curves(self, parts: Iterable[Forecasts]) -> Iterator[pl.DataFrame]:
        return self.tally.once_usable(frame for each in parts for frame in self._frames(each, []))

    def notices(self) -> list[Notice]:
        horizon = [horizon_notice(self._at_horizon, self._count)] * bool(self._at_horizon)
        return [*self.tally.notices(), *horizon]

    def whole(self, forecasts: Forecast | Forecasts) -> Sweep:
        return self._sweep(forecasts, self.grid.prices)

    def _projects_set(self, name: str) -> bool:
        return any(map(self.projects.gives, _ways_to_set(name)))

    def _needs_costs_per_curve(self) -> bool:
        """Whether the projects' prices cannot simply be passed to `sweep` as arrays, which is faster."""
        replaced = {
            each for name in _ALTERNATIVES if self.projects.gives(name) for each in _ALTERNATIVES[name]
        }
        is_discounted = bool(self.flagged.get("discount_rate")) and self.projects.gives("predictions")
        return self.projects.has_price_lists or is_discounted or not replaced.isdisjoint(self.flagged)

    def _frames(self, forecasts: Forecast | Forecasts, first: list[pl.Expr]) -> Iterator[pl.DataFrame]:
        for block, (prices, rows) in enumerate(self.grid.blocks()):
            result = self._sweep(forecasts, prices)
            note_advice(result)
            if isinstance(forecasts, Forecasts) and not block:
                self.tally.add_forecasts(result._cells.forecasts)
            if any(each.code == "horizon" for each in result.warnings):
                self._at_horizon += int(np.count_nonzero(result.at_edge))
            self._count += result.best_size.size
            frame, rows = result.to_frame(), np.tile(rows, len(result.curves))
            if "saving" not in frame.columns:
                names = ["saving", "confident"] if self.with_confidence else ["saving"]
                frame = frame.with_columns(**{name: getattr(result, name).ravel() for name in names})
            if "per_gpu_hour" in prices and not self._projects_set("per_gpu_hour"):
                frame = frame.with_columns(per_cpu_second=np.tile(prices["per_gpu_hour"], len(result.curves)))
                frame = frame.rename({"per_cpu_second": "per_gpu_hour"})
            frame, labels = frame.select(*first, pl.all()), self.grid.labels
            if labels is not None and (kept := [n for n in labels.columns if n not in frame.columns]):
                frame = labels[kept][rows].hstack(frame)
            yield frame

    def _sweep(self, forecasts: Forecast | Forecasts, prices: dict[str, Floats]) -> Sweep:
        curves = forecasts.curves if isinstance(forecasts, Forecasts) else Curves([forecasts.curve])
        is_money = curves._where("metric", ["cost"]) | ~curves.usable
        self.check_complete(loss_is_money=bool(is_money.all()))
        arguments: dict[str, Any] = {
            name: each for name, each in prices.items() if self.grid.prices[name].size > 1 or name == "budget"
        }
        arguments |= self.projects.limits(curves, owned=self.owned, available=self.available)
        flagged = {"per_error": 1} | self.flagged if is_money.all() else self.flagged
        costs: Costs | dict[Any, Costs]
        own: dict[str, Any]
        if self._needs_costs_per_curve():
            own, costs = {}, self.projects.costs(curves, flagged)
        else:
            own = self.projects.prices(curves, flagged)
            first = {name: each[0] for name, each in own.items()}
            costs = complete_costs(with_changes(flagged, first))
        if self.projects.gives("budget"):
            budget = self.grid.prices["budget"].item() if "budget" in prices else None
            own["budget"] = self.projects.completed("budget", budget, curves)
        run: Callable[..., Sweep] = partial(
            sweep, **arguments | own, costs=costs, per_curve=own, **self.options
        )
        try:
            return run(forecasts)
        except InputError as refusal:
            if not isinstance(forecasts, Forecasts):
                raise
            # Mark only this block's curves as unusable. If a price is at fault, the error is raised again.
            usable = np.flatnonzero(forecasts.usable).tolist()
            return run(forecasts._without(dict.fromkeys(usable, str(refusal))))


def _ways_to_set(name: str) -> tuple[str, ...]:
    return (name, *_ALTERNATIVES.get(name, ()))
