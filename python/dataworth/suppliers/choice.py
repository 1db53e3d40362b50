"""Ranks suppliers by their plans, as learners are ranked."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from dataworth.model.checks import Floats
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.plan import LearnerComparison, Plan
from dataworth.model.wording import counted
from dataworth.planning.learners import CONFIDENCE, DEVIATIONS, may_reach_goal_as_cheaply, rank_plans
from dataworth.planning.objective import NEAR, itemise
from dataworth.suppliers.agreement import agreement_of
from dataworth.suppliers.comparison import SupplierComparison, SupplierOption
from dataworth.suppliers.forecast import joint_futures, supplier_forecasts
from dataworth.suppliers.offers import Supplier, costs_per_row
from dataworth.suppliers.pilot import ENOUGH_TRUSTED_ROWS, Pilot, Trial

# A pilot that would have to grow by more than this to settle a choice is not worth asking for.
_MOST_GROWTH = 4
# A lower Cohen's kappa usually means that the labels were joined to the wrong rows.
_LEAST_KAPPA = 0.1


def choose_supplier(
    pilot: Pilot,
    offers: Sequence[Supplier],
    make_forecast: Callable[[Curve], Forecast],
    make_plan: Callable[[Forecast, Costs], Plan],
) -> SupplierComparison:
    """`offers` have passed `checked_offers`. Only their names and prices are used."""
    costs = {offer.name: offer.costs for offer in offers}
    trusted_price = min(
        (costs[each.supplier].base_price for each in pilot.trials if each.is_trusted), default=0
    )
    spent = pilot.curve.owned * trusted_price + sum(
        each.untrusted_rows * each.votes * costs[each.supplier].base_price for each in pilot.trials
    )
    options: list[SupplierOption] = []
    trials: dict[str, Trial] = {}
    for trial, forecast in zip(pilot.trials, supplier_forecasts(pilot, make_forecast), strict=True):
        plan = _with_spent(make_plan(forecast, costs_per_row(costs[trial.supplier], trial.votes)), spent)
        if plan.forecast is None:
            raise needs_forecast(plan.schedule)
        option = SupplierOption(
            supplier=trial.supplier,
            votes=trial.votes,
            costs=costs[trial.supplier],
            agreement=agreement_of(trial.sample),
            curve=trial.curve,
            plan=plan,
        )
        options.append(option)
        trials.setdefault(trial.supplier, trial)
    # Where plans tie, as when none buys anything, the more accurate supplier leads.
    names = sorted(trials, key=lambda name: (-trials[name].sample.reliability, costs[name].base_price))
    best = {name: _best_votes([each for each in options if each.supplier == name]) for name in names}
    ranking = rank_plans({name: each.plan for name, each in best.items()}, _difference_std)
    leader = next(iter(ranking.plans))
    rivals = _rivals(ranking)
    needed = _trusted_rows_needed(best[leader], [best[name] for name in rivals], list(trials.values()))
    general = _too_few_rows(list(trials.values()), needed)
    own = {name: _warnings(trials[name]) for name in names}
    plans = {name: _with_warnings(plan, [*general, *own[name]]) for name, plan in ranking.plans.items()}
    return SupplierComparison(
        plans=plans,
        cheapest=ranking.cheapest,
        rivals=rivals,
        crossings=(),
        votes={name: best[name].votes for name in plans},
        options=tuple(options),
        trusted_rows_needed=needed,
        warnings=tuple(
            dict.fromkeys(
                [*general, *(each for name in plans for each in own[name]), *plans[leader].warnings]
            )
        ),
    )


def needs_forecast(schedule: str) -> InputError:
    return InputError(
        f"The {schedule} schedule makes no forecast, so it cannot tell which supplier is cheapest. "
        "Use the default schedule."
    )


def _rivals(ranking: LearnerComparison) -> tuple[str, ...]:
    """The suppliers that may be as cheap as the leader, and are a real alternative to it."""
    if ranking.cheapest is None or not (leader := ranking.plans[ranking.cheapest]).buy:
        return ()
    if leader.goal is None:
        close = {name: ranking.plans[name] for name in ranking.rivals}
        return tuple(name for name, plan in close.items() if plan.buy and not _is_dominated(plan, leader))
    # A supplier that just misses the required confidence may be far cheaper, so it is included too.
    return tuple(
        name
        for name, plan in ranking.plans.items()
        if name in ranking.rivals
        or (plan.goal and plan.goal.status == "doubtful" and may_reach_goal_as_cheaply(plan, leader))
    )


def _is_dominated(rival: Plan, leader: Plan) -> bool:
    """Whether a smaller order from the leader clearly beats the rival, so that only the size is in doubt."""
    best, largest = rival.best_size or rival.owned, leader.best_size or leader.owned
    if best >= largest:
        return False
    theirs = _future_costs(rival, best) - NEAR * (leader.total_cost or 0.0)
    sizes = np.geomspace(best, largest, 4, endpoint=False).round().astype(int)
    return any(np.mean(_future_costs(leader, size) < theirs) >= CONFIDENCE for size in sizes)


def _future_costs(plan: Plan, size: int) -> Floats:
    """Equally likely total costs from now on, around the expected one."""
    assert plan.forecast
    items, losses = itemise(plan.forecast, plan.costs, plan.owned, size), joint_futures(plan.forecast, size)
    return np.asarray(items.total - items.owned_examples + plan.costs.stake * (losses - losses.mean()))


def _with_spent(plan: Plan, spent: float) -> Plan:
    """A plan values the rows owned at its own price. What they really cost is the same for every supplier."""
    if plan.cost_items is None or plan.current_cost_items is None or plan.total_cost is None:
        return plan
    return replace(
        plan,
        total_cost=plan.total_cost + (spent - plan.cost_items.owned_examples),
        cost_items=replace(plan.cost_items, owned_examples=spent),
        current_cost_items=replace(plan.current_cost_items, owned_examples=spent),
    )


def _best_votes(options: Sequence[SupplierOption]) -> SupplierOption:
    by_votes = {str(each.votes): each for each in options}
    return by_votes[
        next(iter(rank_plans({key: each.plan for key, each in by_votes.items()}, lambda *_: 0).plans))
    ]


def _difference_std(leader: Plan, other: Plan) -> float:
    """The standard deviation of the cost difference, estimated from the tail where the leader does worse.

    The other tail is often much longer: a large order has little to lose and much to gain.
    """
    first, second = (_future_costs(each, each.best_size or each.owned) for each in (leader, other))
    lead = second - first
    return max(float(lead.mean() - np.quantile(lead, 1 - CONFIDENCE)), 0) / DEVIATIONS


def _trusted_rows_needed(
    leader: SupplierOption, rivals: Sequence[SupplierOption], trials: Sequence[Trial]
) -> int:
    """The extra rows needed to judge every supplier, and to settle the choice if the lead stays the same."""
    rows = min(each.sample.trusted.size for each in trials)
    if rows < ENOUGH_TRUSTED_ROWS:
        return ENOUGH_TRUSTED_ROWS - rows
    growth = 1.0
    for rival in () if leader.plan.goal else rivals:
        least = leader.plan.total_cost or 0.0
        if (lead := (rival.plan.total_cost or 0.0) - least) <= NEAR * least:
            return 0
        growth = max(growth, (DEVIATIONS * _difference_std(leader.plan, rival.plan) / lead) ** 2)
    return 100 * math.ceil(rows * (growth - 1) / 100) if growth <= _MOST_GROWTH else 0


def _too_few_rows(trials: Sequence[Trial], needed: int) -> list[Notice]:
    fewest = min(trials, key=lambda each: (each.sample.trusted.size, each.is_trusted))
    if (rows := fewest.sample.trusted.size) >= ENOUGH_TRUSTED_ROWS:
        return []
    message = (
        f"Only {rows:,} rows have both a trusted label and one from {fewest.supplier}, which is too few to "
        f"judge a supplier. Get both labels for {counted(needed, 'more rows')}, drawn at random, and "
        "compare again."
    )
    return [Notice("few-trusted-rows", message, serious=True)]


def _warnings(trial: Trial) -> list[Notice]:
    if trial.sample.classes is not None and trial.sample.reliability < _LEAST_KAPPA:
        message = (
            f"The labels of {trial.supplier} agree with the trusted ones no more than guesses would. Check "
            "that they are in the same order as the rows, and that each class has the same meaning in both."
        )
        return [*trial.notices, Notice("labels-at-chance", message)]
    if (pattern := agreement_of(trial.sample).pattern) is None:
        return list(trial.notices)
    message = (
        f"The errors of {trial.supplier} are systematic. {pattern} More of its labels will not remove such "
        "errors, and a test set with its labels would hide them. Keep using trusted labels for testing."
    )
    return [*trial.notices, Notice("systematic-errors", message)]


def _with_warnings(plan: Plan, notices: Sequence[Notice]) -> Plan:
    return replace(plan, warnings=(*notices, *plan.warnings))
