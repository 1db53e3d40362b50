"""The report in headless Chromium. A page takes a second to load, so each test asks much of one."""

import re

import numpy as np
import pytest

import dataworth as dw
from support.campaigns import QUICK, curve_up_to, doubling
from support.curves import PRICES, SIZES, repeated_curve
from support.pages import answers, trace
from support.suppliers import biased, compare, flipped, offer, pilot
from support.wording import amount_in, chance, is_rounded_from, money

NAMES = ["</script><b>x", "[red]$x$ <br>&amp;", "=1+1 \x1b[31m%{y}"]
WIDER_THAN_THE_SCREEN = """() => [...document.querySelectorAll("html, .scrolls, .chart, pre")]
  .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.id || each.tagName)"""


def assert_swept(page, result, **typed):
    said = answers(page, **typed)
    assert said["best-size"] == f"{int(result.best_size):,}", typed
    from_now = result.total_cost - result.owned * result.per_example
    assert trace(page, "cost", "best") == [[result.best_size], [pytest.approx(from_now, rel=1e-9)]]


def assert_as_planned(page, forecast, costs, typed, **limits):
    plan = dw.plan(forecast, costs, rounds=1, **limits)
    said = answers(page, **typed)
    assert said["best-size"] == f"{plan.best_size:,}", typed
    from_now = plan.total_cost - plan.cost_items.owned_examples
    assert trace(page, "cost", "best")[1] == [pytest.approx(from_now, rel=1e-9)]
    assert (
        is_rounded_from(said["saving"], plan.saving, plan.saving_interval)
        if plan.buy
        else said["saving"] == "None"
    )
    assert said["spend"] == (money(plan.order_cost) if plan.buy else "Nothing")
    sizes = trace(page, "cost", "within 1%")[0]
    assert (sizes[0], sizes[-1]) == plan.near_best
    assert re.search(r"Expected \S+ .* (\S+)", str(plan))[1] in said["loss-note"]


def test_moving_the_prices_gives_the_figures_of_sweep(show):
    forecast = dw.forecast(repeated_curve(), runtime="power")
    plan = dw.plan(forecast, costs := PRICES.replace(per_cpu_second=0.5))
    page = show(plan)
    assert answers(page)["best-size"] == f"{plan.best_size:,}"
    prices = {
        name: getattr(costs, name) for name in ("per_example", "per_error", "predictions", "per_cpu_second")
    }

    page.get_by_label("Price of one example (currency units), as a slider").press("PageUp")
    dearer = float(page.input_value("#per_example"))
    assert dearer > costs.per_example
    swept = dw.sweep(forecast, **prices | {"per_example": dearer})
    assert swept.best_size != plan.best_size
    assert_swept(page, swept)
    others, sizes = trace(page, "price", "best size")
    assert sizes == dw.sweep(forecast, **prices | {"per_example": others}).best_size.tolist()

    rng = np.random.default_rng(0)
    for factors in np.exp(rng.uniform(-3, 3, (8, 5))).tolist():
        typed = {
            name: price * k
            for (name, price), k in zip({**prices, "per_order": 900}.items(), factors, strict=True)
        }
        assert_swept(page, dw.sweep(forecast, **typed), **typed)

    typed = prices | {"per_order": 50}
    for budget in (777.77, 20):
        assert_as_planned(page, forecast, dw.Costs(**typed), typed | {"budget": budget}, budget=budget)
    assert answers(page)["spend-note"] == "The limits allow no order."
    free = answers(page, per_example=0, per_cpu_second=0, budget=None)
    assert "still falling" in free["size-note"]

    page.fill("#per_error", "-1")
    assert answers(page)["best-size"] == answers(page)["loss-chance"] == "\N{EN DASH}"
    assert "0 or more" in page.inner_text("#remark")
    page.get_by_text("Back to the plan").press("Enter")
    page.get_by_text("These are the values that the plan uses").wait_for()
    assert answers(page)["best-size"] == f"{plan.best_size:,}"


def test_the_chance_of_losing_money_and_the_payback_follow_the_sliders(show):
    forecast = dw.forecast(repeated_curve(runs=1))
    costs = PRICES.replace(predictions_per_year=40_000, lifetime_years=3, discount_rate=0.08, currency="$")
    plan = dw.plan(forecast, costs := costs.replace(per_example=3, per_order=100))
    page = show(plan)
    said = answers(page)
    assert said["loss-chance"] == chance(plan.loss_chance)
    assert said["order-note"].endswith(f"loses money is {chance(plan.order_loss_chance)}.")
    assert f"should save {page.inner_text('header .tiles div:nth-child(2) .figure')}." in said["order-note"]
    assert said["saving"] == "about " + page.inner_text("#choices .total + tr td:last-child")
    assert said["payback"] == page.inner_text("#choices tr:last-child td:last-child")

    rng, chances = np.random.default_rng(0), []
    names = (
        "per_example",
        "per_error",
        "predictions_per_year",
        "lifetime_years",
        "discount_rate",
        "per_order",
    )
    for factors in np.exp(rng.uniform(-1.5, 1.5, (40, len(names)))).tolist():
        typed = {name: getattr(costs, name) * k for name, k in zip(names, factors, strict=True)}
        said = answers(page, **typed | {"discount_rate": 100 * typed["discount_rate"]})
        moved = dw.plan(forecast, costs.replace(**typed), rounds=1)
        assert amount_in(said["best-size"]) == pytest.approx(moved.best_size, abs=1)
        if moved.buy:
            chances.append(moved.loss_chance)
            assert amount_in(said["loss-chance"]) == pytest.approx(100 * moved.loss_chance, abs=2)
            years = amount_in(said["payback"]) / {"d": 365.25, "m": 12, "y": 1}[said["payback"].split()[1][0]]
            assert years == pytest.approx(moved.payback_years, rel=0.05, abs=1 / 24)
        same_order = dw.plan(
            forecast, costs.replace(**typed | {"per_example": 0, "per_order": 0}), sizes=[800 + plan.buy]
        )
        gains = np.maximum(-np.diff(forecast.futures([800, 800 + plan.buy]))[:, 0], 0)
        outlay = typed["per_example"] * plan.buy + typed["per_order"]
        losing = np.mean(same_order.saving * gains / gains.mean() < outlay)
        assert amount_in(said["order-note"].rpartition(" is ")[2]) == pytest.approx(100 * losing, abs=1.01)
    assert max(chances) - min(chances) > 0.15


def test_a_chart_puts_its_marks_where_its_axes_say_and_names_them_on_pointing(show):
    curve = repeated_curve()
    page = show(dw.plan(curve, PRICES))
    boxes = "(all) => all.map((each) => [each.textContent, each.getBoundingClientRect().toJSON()])"

    def centres(selector, start, length):
        found = page.eval_on_selector_all(f"#curve-chart {selector}", boxes)
        return [text for text, _ in found], np.array([box[start] + box[length] / 2 for _, box in found])

    measured = "[data-name=measured] path"
    for axis, stretch, values, sides in [
        ("x", np.log, curve.sizes, ("x", "width")),
        ("y", np.asarray, 100 * curve.mean_error, ("y", "height")),
    ]:
        labels, places = centres(f"text.{axis}", *sides)
        scale = np.polyfit(stretch([amount_in(each) for each in labels]), places, 1)
        assert centres(measured, *sides)[1] == pytest.approx(np.polyval(scale, stretch(values)), abs=2)
    page.locator(f"#curve-chart {measured}").nth(2).hover(force=True)
    assert page.inner_text("#curve-chart .tip") == f"100 examples: measured {curve.mean_error[2]:.1%}"


def price_list(k):
    return {
        "tiers": {1: 0.5 * k, 9000: 0.3 * k},
        "tiering": "all-units",
        "min_order": 500,
        "min_charge": 400 * k,
    }


def test_a_price_list_gives_the_figures_of_plan(show):
    forecast, rest = dw.forecast(repeated_curve()), {"predictions": 100_000, "per_order": 30}
    page = show(dw.plan(forecast, dw.Costs(**price_list(1), per_error=5, **rest)))
    for percent, per_error, budget in [
        (100, 5, None),
        (250, 5, None),
        (50, 0.2, None),
        (100, 20, 2900),
        (800, 0.1, None),
    ]:
        costs = dw.Costs(**price_list(percent / 100), per_error=per_error, **rest)
        typed = {"list_percent": percent, "per_error": per_error, "budget": budget}
        assert_as_planned(page, forecast, costs, typed, budget=budget)


def test_moving_the_goal_gives_the_size_that_the_forecast_needs(show):
    forecast = dw.forecast(repeated_curve())
    now, goal, harder = (round(forecast.quantile(n, 0.8), 4) for n in (700, 1500, 3000))
    page = show(dw.plan(forecast, dw.Costs(per_example=0.4), goal_error=goal, confidence=0.8))
    for aim, said in [(goal, answers(page)), (harder, answers(page, goal=round(100 * harder, 2)))]:
        size = forecast.size_for(aim, confidence=0.8)
        assert (said["best-size"], said["spend"]) == (f"{size:,}", money(0.4 * (size - 800)))
    assert answers(page, budget=10)["best-size"] == "Out of reach"
    assert answers(page, goal=100 * now)["spend"] == "Nothing"
    sizes, chances = trace(page, "chance", "chance")
    assert chances == pytest.approx(forecast.chance_of(goal, sizes))


def test_several_learners_with_awkward_names_fit_a_phone(show):
    shapes = [0.02 + 6 / SIZES**0.5, 0.19 + 0.4 / SIZES**0.5, 0.3 + 1 / SIZES**0.5]
    named = {"metric": "<i>loss</i>", "class_counts": dict.fromkeys(NAMES, 5)}
    forecasts = [
        dw.forecast(dw.Curve(SIZES, errors, learner=name, **named), family="floored-power")
        for name, errors in zip(NAMES, shapes, strict=True)
    ]
    page = show(dw.compare_learners(forecasts, PRICES), width=360)
    assert page.evaluate(WIDER_THAN_THE_SCREEN) == []
    assert page.locator("b, i, br").count() == 0
    legend = page.locator("#cost-chart .legend span").all_text_contents()
    assert {NAMES[0], NAMES[1], "=1+1 \\x1b[31m%{y}"} <= set(legend)
    assert "%" not in "".join(ticks := page.locator("#curve-chart text.y").all_text_contents())
    assert len(ticks) > 2
    assert page.text_content("#curve-chart .y-title") == "Loss (<i>loss</i>)"
    assert f"{NAMES[0]} (5), {NAMES[1]} (5)" in page.inner_text("#assumptions")

    winners = set()
    for price in (0.01, 1000):
        swept = dw.sweep(forecasts, per_example=price, per_error=5, predictions=1e5)
        said, winner = answers(page, per_example=price), int(swept.total_cost.argmin())
        assert (said["learner"], said["best-size"]) == (NAMES[winner], f"{swept.best_size[winner]:,}")
        winners.add(winner)
    assert len(winners) == 2


def test_a_campaign_draws_forecast_against_outcome_and_prints(show):
    campaign = doubling()
    for total in (1600, 3200):
        campaign.ask()
        campaign.tell(curve_up_to(total))
    page = show(campaign, width=360)
    outcomes = [order.outcome for order in campaign.history().orders]
    assert trace(page, "outcome", "measured")[1] == [each.measured for each in outcomes]
    assert trace(page, "outcome", "forecast, with its 90% interval")[1] == [
        each.expected for each in outcomes
    ]
    assert page.evaluate(WIDER_THAN_THE_SCREEN) == []
    assert page.locator("header").bounding_box()["height"] < 700

    page.evaluate("""addEventListener("beforeprint", () => {
      window.printed = [...document.querySelectorAll(".chart")].map((each) => each.drawn.width);
    })""")
    assert page.pdf(format="A4").startswith(b"%PDF")
    assert min(page.evaluate("printed")) > 600
    assert page.evaluate(WIDER_THAN_THE_SCREEN) == []


def test_each_supplier_has_its_own_price_and_the_cheapest_follows_them(show):
    X, y = pilot(200)
    labels = {NAMES[0]: y, "crowd": flipped(y, 0.15), "llm": biased(X, y)}

    def compared(*prices, fee=40):
        fees = [fee, 0, 0]
        offers = [
            offer(*each, price, per_order=f)
            for each, price, f in zip(labels.items(), prices, fees, strict=True)
        ]
        return compare(X, y, *offers, cv=3, sizes=[16, 33, 66, 133], rounds=1)

    comparison = compared(1, 0.05, 0.02)
    page = show(comparison, width=360)
    assert page.evaluate(WIDER_THAN_THE_SCREEN) == []
    assert page.locator("b").count() == 0
    for name, given in labels.items():
        row = page.locator("#suppliers tbody tr", has_text=name)
        assert row.locator("td").nth(1).text_content().startswith(f"{np.mean(given == y):.0%}")
    assert "The errors of llm are systematic" in page.inner_text("#suppliers")
    assert f"Fee for an order from {NAMES[0]}" in page.inner_text("#assumptions")

    places, winners = {name: place for place, name in enumerate(comparison.plans)}, set()
    for prices, fee in [((1, 0.05, 0.02), 40), ((0.1, 0.9, 0.5), 300)]:
        typed = {f"per_example_{places[name]}": price for name, price in zip(labels, prices, strict=True)}
        said, moved = (
            answers(page, **typed, **{f"per_order_{places[NAMES[0]]}": fee}),
            compared(*prices, fee=fee),
        )
        assert (said["learner"], said["spend"]) == (moved.cheapest, money(moved.plan.order_cost))
        assert amount_in(said["loss-chance"]) == pytest.approx(max(100 * moved.plan.loss_chance, 1), abs=2)
        winners.add(moved.cheapest)
    assert len(winners) == 2
    assert answers(page, per_error=0)["learner"] == "None"


def test_a_payoff_is_drawn_with_its_losses_below_zero(show):
    X, y = pilot(400)
    costs = dw.Costs(per_example=1, per_error=1, predictions=100_000, currency="$")
    campaign = dw.Campaign(costs, X[:100], y[:100], available=400, schedule="straw-man", **QUICK)
    campaign.ask()
    campaign.tell(X[100:], y[100:], paid=90_000)
    payoff = campaign.payoff()
    page = show(campaign, width=360, payoff=payoff)
    assert page.inner_text("h1 strong") == "The data did not pay for itself."
    assert trace(page, "payoff", "realised")[1] == [each.saving for each in payoff.orders]
    assert min(map(amount_in, page.locator("#payoff-chart text.y").all_text_contents())) < 0
    assert page.evaluate(WIDER_THAN_THE_SCREEN) == []
