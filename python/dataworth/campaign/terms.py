"""Checking a campaign's prices and limits before they go into its ledger."""

from collections.abc import Sequence
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from dataworth.campaign.books import Books
from dataworth.campaign.records import Terms
from dataworth.model.costs import Costs, check_costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, unknown_name
from dataworth.model.limits import Limits
from dataworth.model.losses import as_goal
from dataworth.model.protocols import Goal
from dataworth.planning.problem import Schedule
from dataworth.plugins.names import resolve_schedule
from dataworth.schedules.baselines import ONLY_IN_REPLAYS, Optimal
from dataworth.schedules.progressive import Progressive
from dataworth.suppliers.offers import SHARED_PRICES, Supplier


class TermOptions(TypedDict, total=False):
    """The keyword arguments of `Campaign.change`. `Campaign` describes each."""

    costs: Costs
    schedule: str | Schedule
    budget: float | None
    available: int | None
    sizes: ArrayLike | None
    rounds: int | None
    goal_error: float | None
    confidence: float
    supplier: str | Supplier | None
    trusted: str | Sequence[str] | None


def make_terms(owned: int, options: TermOptions) -> Terms:
    """The terms that a campaign begins with. `options` has every term."""
    return _checked_terms(owned, options, *_schedule_name(options["schedule"]))


def _checked_terms(owned: int, options: TermOptions, schedule: str, schedule_is_named: bool) -> Terms:
    costs, goal_error = options["costs"], options["goal_error"]
    check_costs(costs)
    if goal_error is None and not costs.prices_errors:
        raise InputError(
            "A campaign needs a way to decide when to stop. Give per_error and predictions, or a goal_error."
        )
    limits: dict[str, Any] = {
        name: value for name, value in options.items() if name in ("budget", "available", "sizes", "rounds")
    }
    checked = Limits(owned=owned, **limits)
    # Sizes above `available` are kept, because that limit may be raised later.
    sizes = Limits(owned=owned, sizes=limits["sizes"]).sizes
    return Terms(
        costs=costs,
        schedule=schedule,
        schedule_is_named=schedule_is_named,
        budget=checked.budget,
        available=checked.available,
        sizes=None if sizes is None else tuple(sizes[1:].tolist()),
        rounds=checked.rounds,
        goal=None if goal_error is None else Goal(error=goal_error, confidence=options["confidence"]),
        supplier=supplier_name(options["supplier"]),
        trusted=_names(options["trusted"]),
    )


def supplier_name(supplier: str | Supplier | None) -> str | None:
    name = supplier.name if isinstance(supplier, Supplier) else supplier
    if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise InputError(f"The supplier is {name!r:.60}. Give its name, such as 'experts', or a Supplier.")
    return name and name.strip()


def _names(suppliers: Any) -> tuple[str, ...]:
    several = suppliers if isinstance(suppliers, list | tuple | set | frozenset) else [suppliers]
    return tuple(sorted(set(filter(None, map(supplier_name, several)))))


def label_columns(supplier: object) -> list[str]:
    """The columns that a Supplier names as holding its labels."""
    labels = supplier.labels if isinstance(supplier, Supplier) else None
    return [
        each for each in (labels if isinstance(labels, list | tuple) else [labels]) if isinstance(each, str)
    ]


def with_trust_implied(options: TermOptions, target: object) -> TermOptions:
    """A Supplier is trusted if its labels are the campaign's own: the same column, or the same array."""
    if not isinstance(supplier := options.get("supplier"), Supplier) or target is None:
        return options
    is_own = label_columns(supplier) == [target] if isinstance(target, str) else supplier.labels is target
    return options | {"trusted": (*_names(options["trusted"]), supplier.name)} if is_own else options


def with_price_list(costs: Costs, supplier_costs: Costs) -> Costs:
    """A supplier's own prices, with the campaign's for errors, training time and the like."""
    own = {name: each for name, each in supplier_costs.to_dict().items() if name not in SHARED_PRICES}
    if len({costs.currency, supplier_costs.currency} - {None}) > 1:
        raise InputError(
            f"The supplier's prices are in {supplier_costs.currency}, and the campaign's accounts are in "
            f"{costs.currency}. Convert them."
        )
    return Costs.from_dict(
        {name: each for name, each in costs.to_dict().items() if name in SHARED_PRICES} | own
    )


def _costs_with(books: Books, supplier: str | Supplier | None) -> Costs:
    costs = supplier.costs if isinstance(supplier, Supplier) else books.costs_of(supplier_name(supplier))
    if costs is None:
        raise InputError(
            f"The campaign has no prices for the supplier {supplier!r}. Check its name, or give its "
            "prices too."
        )
    return with_price_list(books.terms[-1].costs, costs)


def changed_terms(books: Books, changes: TermOptions) -> Terms:
    terms, owned = books.terms[-1], books.owned
    if "supplier" in changes and "costs" not in changes:
        changes = changes | {"costs": _costs_with(books, changes["supplier"])}
    current: TermOptions = {
        "costs": terms.costs,
        "schedule": terms.schedule,
        "budget": terms.budget,
        "available": None if terms.available is None else max(terms.available, owned),
        "sizes": terms.sizes,
        "rounds": terms.rounds,
        "goal_error": terms.goal.error if terms.goal else None,
        "confidence": (terms.goal or Goal).confidence,
        "supplier": terms.supplier,
        "trusted": terms.trusted,
    }
    for name in changes.keys() - current:
        raise unknown_name("term", name, current)
    options = current | changes
    if label_columns(options["supplier"]) and books.row_files:
        from dataworth.campaign.rows.store import read_rows  # This loads polars.

        options = with_trust_implied(options, read_rows(books.row_files[:1]).target)
    changed = (
        make_terms(owned, options)
        if "schedule" in changes
        else _checked_terms(owned, options, terms.schedule, terms.schedule_is_named)
    )
    _check_same_currency(books, changed.costs.currency)
    return changed


def _check_same_currency(books: Books, currency: str | None) -> None:
    earlier = next((each.costs.currency for each in reversed(books.terms) if each.costs.currency), None)
    if earlier and currency and currency != earlier and (books.spent or books.open_order):
        raise InputError(
            f"The new prices are in {currency}, and the campaign has already spent or ordered in {earlier}. "
            f"Amounts are not converted, so give the prices in {earlier}."
        )


def check_goal(terms: Terms, curve: Curve | None) -> None:
    """Check the goal against the metric, which is known once there is a curve."""
    if terms.goal is not None and curve is not None:
        as_goal(terms.goal.error, curve.metric)


def check_has_an_end(terms: Terms, schedule: Schedule) -> None:
    """Reject terms under which an automatic loop could buy forever."""
    limits = (terms.budget, terms.available, terms.sizes, terms.rounds)
    if terms.goal is not None and isinstance(schedule, Progressive) and limits == (None,) * len(limits):
        raise InputError(
            f"The {schedule.name} schedule cannot tell that a goal is out of reach, and would buy without "
            "end. Set a budget, rounds or available."
        )


def usable_schedule(schedule: str | Schedule) -> Schedule:
    if isinstance(rule := resolve_schedule(schedule), Optimal):
        raise InputError(ONLY_IN_REPLAYS)
    return rule


def _schedule_name(schedule: str | Schedule) -> tuple[str, bool]:
    """The schedule's name, and whether it can be rebuilt from that name."""
    rule = usable_schedule(schedule)
    if isinstance(schedule, str):
        return schedule, True
    try:
        return rule.name, resolve_schedule(rule.name) == rule
    except InputError:
        return rule.name, False
