"""The assumptions of a plan, and how to reproduce it."""

import platform
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version

from dataworth.forecasting.runtime import RUNTIME_KINDS, fit_runtime
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.forecast import Forecast
from dataworth.model.plan import Plan
from dataworth.model.wording import bill, counted, known, loss, singular
from dataworth.readers.curves.saved import curve_csv
from dataworth.report.text.basis import error_prices, metric_of, predictions_text, unit_of

Facts = list[tuple[str, str]]
_MOST_CLASSES = 12


@dataclass(frozen=True)
class Invocation:
    """The command that made a page, and the SHA-256 of each file that it read."""

    command: str
    checksums: dict[str, str]


def assumption_rows(plan: Plan, suppliers: Mapping[str, Plan] | None = None) -> Facts:
    offers = {name: _price_list(each.costs, unit_of(each)) for name, each in (suppliers or {}).items()}
    lists = {f"{what} from {name}": text for name, rows in offers.items() for what, text in rows.items()}
    rows = (
        (lists or _price_list(plan.costs, unit_of(plan)))
        | _prices(plan)
        | _limits(plan)
        | (_evidence(plan.curve) if plan.curve else {})
    )
    rows |= {"Forecast": _forecast(plan.forecast) if plan.forecast else None, "Schedule": plan.schedule}
    return [(name, value) for name, value in rows.items() if value]


def software() -> str:
    parts = []
    for name in ("dataworth", "numpy", "scikit-learn"):
        with suppress(PackageNotFoundError):
            parts.append(f"{name} {version(name)}")
    return ", ".join([*parts, f"Python {platform.python_version()}"])


def curve_links(curves: Sequence[Curve]) -> Facts:
    """A file name for each curve, and an address that holds the file."""
    names = ["curve.csv"] if len(curves) == 1 else [f"curve-{k}.csv" for k in range(1, len(curves) + 1)]
    texts = (b64encode(curve_csv(curve).encode()).decode() for curve in curves)
    return [(name, f"data:text/csv;base64,{text}") for name, text in zip(names, texts, strict=True)]


def python_code(plan: Plan, curve_file: str) -> str | None:
    """A program that makes the plan again from its saved curve, or None if the curve is not enough."""
    # A plan records neither the rows of its pool nor the candidate families of its forecast.
    if plan.choosing is not None or any(each.code == "family-joined" for each in plan.warnings):
        return None
    limits, forecast, source = plan.limits, plan.forecast, f"dw.read_curve({curve_file!r})"
    if forecast is not None:
        kinds = (kind for kind in RUNTIME_KINDS if fit_runtime(forecast.curve, kind) == forecast.runtime)
        runtime = "" if (kind := next(kinds, "auto")) == "auto" else f", runtime={kind!r}"
        # Pearson's choice may have had other candidates, so the family that it chose is named.
        is_own = forecast.forecaster == forecast.family != "auto"
        source = f"dw.forecast({source}, {'forecaster' if is_own else 'family'}={forecast.family!r}{runtime})"
    options = {
        "owned": limits.owned,
        "available": limits.available,
        "sizes": None if limits.sizes is None else limits.sizes[limits.sizes > 0].tolist(),
        "budget": limits.budget,
        "rounds": limits.rounds,
        "schedule": plan.schedule,
        "goal_error": plan.goal and plan.goal.error,
        "confidence": plan.goal and plan.goal.confidence,
    }
    given = ", ".join(f"{name}={value!r}" for name, value in options.items() if value is not None)
    lines = ["import dataworth as dw", f"evidence = {source}", f"costs = dw.{plan.costs!r}"]
    return "\n".join([*lines, f"plan = dw.plan(evidence, costs, {given})", "print(plan)"])


def _prices(plan: Plan) -> dict[str, str | None]:
    costs = plan.costs
    amounts = {
        "Price of a CPU second": None if costs.per_gpu_hour else costs.per_cpu_second or None,
        "Price of a GPU hour": costs.per_gpu_hour or None,
        "Price of one test label": costs.per_test_label or None,
    }
    prices = {name: bill(each, costs.currency) for name, each in amounts.items() if each is not None}
    use = None if costs.predictions is None else predictions_text(costs)
    return prices | _errors(plan) | {"Use of the model": use}


def _errors(plan: Plan) -> dict[str, str | None]:
    per_error, prices = plan.costs.per_error, error_prices(plan)
    if prices or metric_of(plan) != "cost":
        return {f"Cost of one {kind}": bill(price, plan.costs.currency) for kind, price in prices.items()}
    times = "" if per_error in (None, 1) else f", times {per_error:g}"
    unknown = f"those that the curve was measured with{times} (the curve does not record them)"
    # A curve from an earlier release still names its threshold, which is false alarm / (false alarm + miss).
    if found := re.search(
        r"probability is above (0\.\d+)", " ".join(each.action for each in plan.free_gains)
    ):
        ratio = known(1 / float(found[1]) - 1)
        unknown += (
            f". Its threshold implies that a miss costs about {ratio:,g} times as much as a false alarm"
        )
    return {"Costs of mistakes": unknown}


def _price_list(costs: Costs, unit: str) -> dict[str, str | None]:
    return {
        f"Tiers ({costs.tiering})": "; ".join(
            f"{bill(price, costs.currency)} each from {counted(n, unit)} on" for n, price in costs.tiers
        ),
        "Packs": "; ".join(
            f"{counted(n, unit)} for {bill(price, costs.currency)}" for n, price in costs.packs
        ),
        "Smallest order": counted(costs.min_order, unit) if costs.min_order > 1 else None,
        f"Price of one {singular(unit)}": None
        if costs.per_example is None
        else bill(costs.per_example, costs.currency),
        "Fee for an order": bill(costs.per_order, costs.currency) if costs.per_order else None,
        "Minimum charge": bill(costs.min_charge, costs.currency) if costs.min_charge else None,
    }


def _limits(plan: Plan) -> dict[str, str | None]:
    limits, goal, metric = plan.limits, plan.goal, metric_of(plan)
    available = None if limits.available is None else counted(limits.available, unit_of(plan))
    if limits.open_ended and limits.rounds != 0:
        available = f"no limit given; the search ends at {counted(limits.largest, unit_of(plan))}"
    return {
        "Goal": f"{loss(goal.error, metric)} {metric}, at {100 * goal.confidence:g}% confidence"
        if goal
        else None,
        "Owned": counted(limits.owned, unit_of(plan)),
        "Pool": None
        if (pool := plan.choosing) is None
        else f"{pool.pool_size:,} unlabelled; selector: {pool.selector}",
        "Available, including those owned": available,
        "Allowed sizes": None
        if limits.sizes is None
        else f"{counted(limits.sizes.size, 'sizes')}, from {limits.sizes[0]:,} to {limits.sizes[-1]:,}",
        "Budget for new orders": "none given"
        if limits.budget is None
        else bill(limits.budget, plan.costs.currency),
        "Orders allowed": "no limit" if limits.rounds is None else f"{limits.rounds:,}",
    }


def _evidence(curve: Curve) -> dict[str, str | None]:
    sizes, classes = curve.sizes, curve.class_counts or ()
    listed = [f"{name} ({count:,})" for name, count in classes[:_MOST_CLASSES]]
    listed += [f"{len(classes) - _MOST_CLASSES:,} more"] * (len(classes) > _MOST_CLASSES)
    return {
        "Learner": curve.learner,
        "Measured": f"{counted(len(curve), 'fits')} at {counted(sizes.size, 'sizes')}, "
        f"from {sizes[0]:,} to {sizes[-1]:,}",
        "Failed fits": f"{len(curve.failures):,}" if curve.failures else None,
        "Classes": ", ".join(listed),
        "Loss if the features are ignored": None
        if curve.baseline_error is None
        else loss(curve.baseline_error, curve.metric),
    }


def _forecast(forecast: Forecast) -> str:
    if forecast.family == "auto":
        return "auto: based on how real learning curves with a similar start went on"
    if forecast.forecaster == forecast.family:
        return f"the {forecast.forecaster} forecaster"
    fitted = ", ".join(f"{name} = {value:.6g}" for name, value in forecast.parameters.items())
    return f"the {forecast.family} family{f': {fitted}' if fitted else ''}"
