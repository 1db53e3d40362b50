"""`least_regret`: the best order under uncertain prices.

The total cost is linear in each price, so the order that is best on average is the best one at the mean
prices. If some prices are known, it is the best one at the mean of the others.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dataworth.api.forecast import as_forecast
from dataworth.api.plan import plan
from dataworth.api.sweep import sweep
from dataworth.model.checks import LARGEST_SIZE, Floats, as_amount, read_only
from dataworth.model.costs import Costs, as_price, as_prices, at_present_value, check_costs, rounded
from dataworth.model.curve import Curve
from dataworth.model.errors import Argument, InputError
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.model.value import Shown
from dataworth.model.wording import chance
from dataworth.planning.sweep import Scenarios, Sweep

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from dataworth.report.text.summary import Summary

_MOST_DRAWS_OF_A_RANGE = 512
_MOST_DRAWS_OF_ALL_RANGES = 2**16


@dataclass(frozen=True)
class PriceRange:
    """An uncertain price that is equally likely anywhere in a range, for `least_regret`.

    It is independent of the other prices.

    Attributes:
        low: The lowest possible price.
        high: The highest possible price.
        log: Whether the price is uniform on a log scale, so that 1 to 10 is as likely as 10 to 100.
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False

    def __post_init__(self) -> None:
        if as_price("low", self.low) > as_price("high", self.high):
            raise InputError(
                f"The range runs from {self.low:g} down to {self.high:g}. Give the low end first."
            )
        if self.log and not self.low:
            raise InputError("A range with log=True cannot reach 0. Give a low end above 0.")

    def _draws(self, count: int) -> Floats:
        """The midpoints of `count` equally likely parts of the range."""
        return (np.geomspace if self.log else np.linspace)(self.low, self.high, 2 * count + 1)[1::2]


Uncertain = ArrayLike | PriceRange


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LeastRegret(Shown):
    """The result of `least_regret`: the order that is best on average over uncertain prices.

    A draw is one possible set of prices. The regret in a draw is how much more you would have saved if you
    had known its prices.

    Attributes:
        plan: The `Plan` for the order, at the mean prices. Its intervals and risks cover only the uncertainty
            of the forecast, not that of the prices.
        sweep: A `Sweep` with the best order for each draw.
        savings: The expected saving of `buy` in each draw.
        value_of_knowing: How much it is worth to learn one price before ordering, by the name of the price.
            It includes only the uncertain prices that are independent of the others.
    """

    plan: Plan
    sweep: Sweep
    savings: Floats
    value_of_knowing: Mapping[str, float] = field(default_factory=dict)

    @property
    def buy(self) -> int:
        """The number of examples to order. This order has the least expected regret."""
        return self.plan.buy

    @property
    def saving(self) -> float:
        """The expected saving of the order, averaged over all draws."""
        return self.plan.saving or 0.0

    @property
    def regret(self) -> Floats:
        """For each draw, how much more the best order for that draw would save than `buy`."""
        return np.where(self.sweep.buy == self.buy, 0.0, np.maximum(self.sweep.saving - self.savings, 0))

    @property
    def expected_regret(self) -> float:
        """The mean of `regret`. It is also how much it is worth to learn all the prices before ordering."""
        return float(self.regret.mean())

    @property
    def buy_interval(self) -> tuple[int, int]:
        """The range that contains the best order in 90% of the draws."""
        low, high = np.quantile(self.sweep.buy, [0.05, 0.95], method="inverted_cdf")
        return int(low), int(high)

    @property
    def unprofitable_share(self) -> float:
        """The share of the draws in which the order is expected to lose money."""
        return float(np.mean(self.savings < 0))

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """The warnings of the plan, and those caused by the uncertainty of the prices."""
        codes = {each.code for each in self.plan.warnings}
        notices = [*self.plan.warnings, *(each for each in self.sweep.warnings if each.code not in codes)]
        if self.unprofitable_share > 0.5:
            message = (
                "This order loses money at most of the prices given "
                f"({chance(self.unprofitable_share)}). It pays on average only because of large "
                "savings at the other prices. Learn more about the prices before you buy."
            )
            notices.append(Notice("price-long-shot", message, serious=True))
        return tuple(notices)

    @property
    def confident(self) -> bool:
        """False if any warning is serious."""
        return not any(each.serious for each in self.warnings)

    def to_frame(self) -> pl.DataFrame:
        """Return a polars table with a row for each draw: its prices, its best order and the regret."""
        import polars as pl

        columns = {name: getattr(self.sweep, name) for name in Scenarios._fields}
        columns |= {"best_buy": self.sweep.buy, "saving": self.savings, "regret": self.regret}
        shape = self.savings.shape
        return pl.DataFrame({name: np.broadcast_to(each, shape).ravel() for name, each in columns.items()})

    def to_dict(self) -> dict[str, Any]:
        """Return the result as a JSON-compatible dict, which is what `--json` prints."""
        names = ("buy", "saving", "expected_regret", "unprofitable_share", "confident")
        return {name: getattr(self, name) for name in names} | {
            "worst_regret": float(self.regret.max()),
            "buy_interval": list(self.buy_interval),
            "value_of_knowing": dict(self.value_of_knowing),
            "draws": self.savings.size,
            "warnings": [vars(each) for each in self.warnings],
            "plan": self.plan.to_dict(),
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the savings of this order and of the best order, against the price that matters most.

        It draws on `ax` or on new axes, and returns the axes.
        """
        from dataworth.report.plots.decisions import plot_regret

        return plot_regret(self, ax)

    def _summary(self) -> Summary:
        from dataworth.report.text.decisions import regret_summary

        return regret_summary(self)

    def __repr__(self) -> str:
        figures = f"saving={self.saving:.2f}, expected_regret={self.expected_regret:.2f}"
        return f"LeastRegret(buy={self.buy}, {figures}, confident={self.confident})"


def least_regret(
    curve: Curve | Forecast,
    *,
    per_example: Uncertain | None = None,
    per_error: Uncertain | None = None,
    predictions: Uncertain | None = None,
    per_cpu_second: Uncertain | None = None,
    per_gpu_hour: Uncertain | None = None,
    per_order: Uncertain | None = None,
    costs: Costs | None = None,
    budget: float | None = None,
    owned: int | None = None,
    available: int | None = None,
    sizes: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> LeastRegret:
    """Find the order that is best on average when prices are uncertain.

    Each price is a number, a `PriceRange`, or an array of equally likely values. Arrays are broadcast
    together, so the entries at the same position in arrays of equal length form one set of prices.

    Args:
        curve: A `Curve`, which is forecast for you, or a `Forecast`.
        per_example: The price of one more example.
        per_error: The cost of one wrong prediction.
        predictions: How many predictions the model will make in its lifetime.
        per_cpu_second: The cost of one CPU second of training.
        per_gpu_hour: The cost of one GPU hour, if the curve's fit times are GPU time.
        per_order: The fixed cost of placing an order.
        costs: A `Costs` with a price list, or with any prices that are not given above.
        budget: The most to spend. The order stays within it at every set of prices.
        owned: The number of examples you own. The default is `curve.owned`.
        available: The most examples that you could have in total, as for `plan`.
        sizes: The only training sizes to consider, as for `plan`.
        n_jobs: The maximum number of threads, as for `sweep`.

    Returns:
        A `LeastRegret`, with the order and how much it would be worth to learn the prices first.
    """
    forecast = as_forecast(curve)
    given = {"per_example": per_example, "per_error": per_error, "predictions": predictions}
    given |= {"per_cpu_second": per_cpu_second, "per_gpu_hour": per_gpu_hour, "per_order": per_order}
    limits: dict[str, Any] = {"owned": owned, "available": available, "sizes": sizes}
    budget = None if budget is None else as_amount("budget", budget)
    if costs is not None:
        check_costs(costs)
    draws = sweep(forecast, **_as_draws(given), costs=costs, budget=budget, n_jobs=n_jobs, **limits)
    if not draws.best_size.size:
        raise InputError("There are no draws of the prices. Give each price one value or more.")
    prices = {
        name: np.broadcast_to(getattr(draws, name), draws.best_size.shape) for name in Scenarios._fields
    }
    axes = {name: _varies_along(each) for name, each in prices.items()}
    if axes["per_example"] and costs is not None and (costs.packs or costs.min_charge):
        raise InputError(
            Argument("per_example"),
            " cannot be uncertain if there are packs or a minimum charge. Give one price.",
        )
    is_listed = costs is not None and bool(costs.tiers or costs.packs)

    def prices_given(known: set[int]) -> dict[str, Any]:
        """The mean prices, conditional on the position along these axes."""
        means = _means(prices, tuple(set(range(draws.best_size.ndim)) - known), budget)
        return {name: each for name, each in means.items() if name != "per_example" or not is_listed}

    mean: dict[str, Any] = {
        name: None if each is None else each.item() for name, each in prices_given(set()).items()
    }
    limits["budget"] = mean.pop("budget")
    if costs is None:
        mean_costs = Costs(**mean)
    else:
        # The other prices keep the form in which they were given, such as a discount rate or a GPU price.
        replaced = {name for name, each in given.items() if each is not None}
        replaced |= {"per_cpu_second"} if per_gpu_hour is not None else set()
        mean_costs = costs.replace(**{name: each for name, each in mean.items() if name in replaced})
    made = plan(forecast, mean_costs, rounds=1, **limits)
    if (
        made.best_size
        and (made.order_saving or 0) < (made.saving or 0)
        and made.owned + made.buy > made.best_size
    ):
        # A plan takes further examples that cost no more, but training on them would lower the saving.
        only_best: dict[str, Any] = limits | {"available": made.best_size}
        made = plan(forecast, mean_costs, rounds=1, **only_best)
    value_of_knowing, discounted = {}, costs and at_present_value(costs)
    for name, own in axes.items():
        if own and not any(own & others for other, others in axes.items() if other != name):
            informed = sweep(forecast, costs=discounted, n_jobs=n_jobs, **limits | prices_given(own))
            gains = np.where((informed.buy == made.buy).all(), 0, informed.saving.mean() - (made.saving or 0))
            value_of_knowing[name] = max(float(gains), 0.0)
    return LeastRegret(
        plan=made, sweep=draws, savings=_savings(made, prices), value_of_knowing=value_of_knowing
    )


def _as_draws(prices: Mapping[str, Uncertain | None]) -> dict[str, Any]:
    """Each range gets an axis of its own, before those of the arrays."""
    ranges = {name: each for name, each in prices.items() if isinstance(each, PriceRange)}
    draws = {
        name: as_prices(name, each)
        for name, each in prices.items()
        if each is not None and not isinstance(each, PriceRange)
    }
    axes = max((each.ndim for each in draws.values()), default=0)
    room = _MOST_DRAWS_OF_ALL_RANGES / max([1, *(each.size for each in draws.values())])
    for place, (name, each) in enumerate(ranges.items()):
        count = int(np.clip(round(room ** (1 / len(ranges))), 8, _MOST_DRAWS_OF_A_RANGE))
        draws[name] = each._draws(count).reshape(-1, *[1] * (axes + place))
    return draws


def _varies_along(values: Floats) -> set[int]:
    return {axis for axis in range(values.ndim) if (values != values.take([0], axis)).any()}


def _means(prices: Mapping[str, Floats], axes: tuple[int, ...], budget: float | None) -> dict[str, Any]:
    """The mean prices over some axes, and a budget to use with them.

    At the mean prices, that budget allows the orders that are within `budget` in every draw.
    """

    def mean(values: Floats) -> Floats:
        # A price that does not vary keeps exactly the value that was given.
        least = values.min(axes, keepdims=True)
        return np.asarray(least + (values - least).mean(axes, keepdims=True))

    means: dict[str, Any] = {name: mean(each) for name, each in prices.items()}
    stake, count = mean(prices["per_error"] * prices["predictions"]), means["predictions"]
    if _varies_along(prices["predictions"]):
        means["per_error"] = np.divide(stake, count, out=np.zeros(stake.shape), where=count > 0)
    unit, fee = prices["per_example"], prices["per_order"]
    if budget is None:
        return means | {"budget": None}
    if not _varies_along(unit):
        return means | {"budget": np.maximum(budget - (fee.max(axes, keepdims=True) - means["per_order"]), 0)}
    spare = np.where(unit > 0, (budget * (1 + 1e-13) - fee) / np.where(unit > 0, unit, 1), LARGEST_SIZE)
    most = np.floor(np.where(fee > budget, 0, np.minimum(spare, LARGEST_SIZE))).min(axes, keepdims=True)
    spend = np.where(most > 0, rounded(most * means["per_example"] + means["per_order"]), 0)
    return means | {"budget": np.minimum(spend, budget)}


def _savings(made: Plan, prices: Mapping[str, Floats]) -> Floats:
    """What the plan's order saves at each of the prices."""
    assert made.forecast is not None
    ends, mean = np.array([made.owned, made.owned + made.buy]), made.costs
    fewer_errors = -np.diff(made.forecast.error(np.maximum(ends, 1)))[0]
    more_seconds = np.diff(made.forecast.cpu_seconds(ends))[0] if mean.per_cpu_second else 0.0
    extra_cost = made.buy * (prices["per_example"] - mean.base_price) + (prices["per_order"] - mean.per_order)
    gain = (
        prices["per_error"] * prices["predictions"] * fewer_errors - prices["per_cpu_second"] * more_seconds
    )
    return read_only(np.array(gain - made.order_cost - extra_cost * bool(made.buy)))
