"""The automatic loop, when its supplier fails."""

import pytest

import dataworth as dw
from support.campaigns import FEE_PRICES, QUICK, curve_up_to, doubling, supplier_of_curves, table


def test_an_acquire_that_fails_leaves_one_open_order_which_is_not_bought_again_unasked(tmp_path):
    def failing(examples):
        raise ConnectionError("the supplier hung up")

    with pytest.raises(ConnectionError):
        doubling(path := tmp_path / "ledger.db", rounds=2).run(failing)
    campaign, calls = dw.Campaign.open(path), []
    with pytest.raises(dw.InputError, match="Order 1 is still open"):
        campaign.run(supplier_of_curves(campaign, calls))
    assert (calls, campaign.status().orders, campaign.status().spent) == ([], 1, 0)

    campaign.tell(curve_up_to(1100))
    status = campaign.run(supplier_of_curves(campaign, calls), retry=True)
    assert (calls, status.orders, status.spent) == ([500, 1600], 2, 340 + 660)


@pytest.mark.parametrize("in_a_file", [False, True])
def test_a_second_loop_is_refused_even_if_it_may_retry(tmp_path, in_a_file):
    path = tmp_path / "ledger.db" if in_a_file else None
    campaign = doubling(path, rounds=1)

    def acquire(examples):
        with pytest.raises(dw.InputError, match="being run elsewhere"):
            (dw.Campaign.open(path) if path else campaign).run(pytest.fail, retry=True)
        return curve_up_to(1600)

    assert campaign.run(acquire).owned == 1600


def test_a_supplier_that_runs_dry_ends_the_loop():
    stock = table(330)
    campaign, calls = (
        dw.Campaign(
            FEE_PRICES.replace(per_error=1e6),
            stock[:100],
            "label",
            schedule="straw-man",
            available=1000,
            **QUICK,
        ),
        [],
    )

    def acquire(examples):
        calls.append(examples)
        return stock[campaign.status().owned :]

    status = campaign.run(acquire)
    assert (calls, status.owned, status.open_order) == ([900, 670], 330, None)
    assert status.spent == pytest.approx(20 + 0.4 * 230)


@pytest.mark.parametrize(
    ("returned", "message"), [(table(100).drop("age"), "lack the column 'age'"), (table(100), "nothing new")]
)
def test_rows_that_are_refused_are_handed_back(returned, message):
    campaign = dw.Campaign(FEE_PRICES, table(100), "label", schedule="straw-man", available=200, **QUICK)
    with pytest.raises(dw.InputError, match=message) as refusal:
        campaign.run(lambda examples: returned)
    assert refusal.value.delivery is returned
    assert (campaign.status().stage, campaign.status().owned) == ("waiting", 100)


def test_a_plugin_s_schedule_gets_a_pilot_and_is_found_again_by_its_name(tmp_path):
    class Thousand:
        name = "thousand"

        def next_size(self, state):
            return 1000 if state.forecast.error(1000) < 1 else None

        @dw.hookimpl
        def dataworth_schedules(self):
            return [self]

    stock, path = table(1000), tmp_path / "ledger.db"
    dw.register(plugin := Thousand())
    try:
        dw.Campaign(FEE_PRICES, ledger=path, schedule="thousand", **QUICK)
        campaign = dw.Campaign.open(path)
        campaign.run(lambda examples: (stock[campaign.status().owned :][:examples], "label"))
    finally:
        dw.unregister(plugin)
    orders = dw.Campaign.open(path).history().orders
    assert [(order.size, order.plan.fields["schedule"]) for order in orders] == [
        (100, "pilot"),
        (900, "thousand"),
    ]
    with pytest.raises(dw.InputError, match="no schedule 'thousand'"):
        campaign.ask()


def test_a_loop_that_could_buy_without_end_is_refused():
    with pytest.raises(dw.InputError, match="without end"):
        doubling(goal_error=0.05).run(pytest.fail)


def test_a_curve_too_short_to_forecast_asks_for_measurements_and_not_for_money():
    campaign = dw.Campaign(FEE_PRICES, dw.Curve([50_000, 100_000], [0.2, 0.19]))
    with pytest.raises(dw.InputError, match="Measure at more sizes"):
        campaign.ask()
    campaign.tell(dw.Curve([25_000], [0.22]), owned=100_000)
    assert campaign.plan().curve.sizes.size == 3


def test_a_pilot_is_the_smallest_order_on_sale():
    assert dw.Campaign(FEE_PRICES, sizes=[1000, 5000, 10_000, 20_000]).ask().size == 1000
