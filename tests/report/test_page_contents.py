"""What a report says, and how the commands write it. No browser is needed."""

import base64
import hashlib
import shlex

import numpy as np
import pytest

import dataworth as dw
from support.campaigns import FEE_PRICES, QUICK, curve_up_to, doubling, table
from support.commands import refusal, run, run_json
from support.curves import PRICE_FLAGS, PRICES, falling_curve, repeated_curve
from support.pages import markup, tiles, words
from support.wording import chance, is_rounded_from, money


@pytest.fixture
def page_of(tmp_path):
    def written(result):
        result.report(tmp_path / "page.html")
        return markup(tmp_path / "page.html")

    return written


def test_the_verdict_comes_first_with_the_saving_and_the_risk(page_of):
    plan = dw.plan(repeated_curve(), PRICES)
    page = page_of(plan)
    assert words(page.h1) == str(plan).splitlines()[0]
    figures = tiles(page)
    assert figures["Spend now"] == money(plan.order_cost)
    assert is_rounded_from(figures["Expected saving"], plan.order_saving)
    assert not is_rounded_from(figures["Expected saving"], plan.saving)
    assert figures["Chance of losing money"] == chance(plan.order_loss_chance)
    assert [each["id"] for each in page.select("section")] == [
        "choices",
        "evidence",
        "what-if",
        "warnings",
        "assumptions",
        "repeat",
    ]


def test_serious_warnings_stand_on_the_first_screen_and_all_are_listed(page_of):
    notices = [dw.Notice("grave", "Rows leak.", serious=True), dw.Notice("mild", "A column is constant.")]
    page = page_of(dw.plan(repeated_curve(warnings=notices), PRICES))
    assert "Rows leak." in words(page.header)
    assert "A column is constant." not in words(page.header)
    assert "Serious. Rows leak. Note. A column is constant." in words(page.select_one("#warnings"))


def test_a_stop_names_the_price_at_which_buying_would_pay(page_of):
    plan = dw.plan(repeated_curve(), PRICES.replace(per_example=1000))
    assert is_rounded_from(tiles(page_of(plan))["Break-even price"], plan.break_even_price)


def test_a_schedule_that_does_not_forecast_promises_no_saving(page_of):
    page = page_of(dw.plan(falling_curve(), PRICES, schedule="straw-man", available=5000))
    assert tiles(page)["Saving and risk"] == "Unknown"
    assert page.select("#what-if") == []


@pytest.mark.parametrize(
    ("costs", "options"),
    [
        (PRICES.replace(per_cpu_second=3), {"budget": 900, "rounds": 2, "owned": 1000}),
        (PRICES, {"sizes": [1000, 5000, 20_000], "schedule": dw.Geometric(ratio=3)}),
        (PRICES.replace(lifetime_years=2, discount_rate=0.1, currency="£", title="It's <b>"), {}),
        (PRICES, {"rounds": 0}),
        (PRICES, {"available": 802}),
        (dw.Costs(packs={500: 150}), {"goal_error": 0.16, "confidence": 0.7, "available": 9000}),
    ],
)
def test_the_page_holds_all_that_is_needed_to_repeat_the_plan(page_of, tmp_path, monkeypatch, costs, options):
    plan = dw.plan(dw.forecast(repeated_curve(), family="pearson", runtime="power"), costs, **options)
    page = page_of(plan)
    monkeypatch.chdir(tmp_path)
    link = page.select_one("a[download]")
    (tmp_path / link["download"]).write_bytes(base64.b64decode(link["href"].partition(",")[2]))
    exec(page.select_one("#code").get_text(), names := {})
    assert names["plan"].to_dict() == plan.to_dict()


def test_the_page_offers_no_program_that_would_give_another_plan(page_of):
    sizes = 50 * 2 ** np.arange(9)
    curve = dw.Curve(sizes, 0.5 - 3e-5 * sizes, eval_rows=100_000)
    line = dw.forecast(curve, families=["exponential"])
    assert "family-joined" in [each.code for each in line.warnings]
    assert page_of(dw.plan(line, PRICES, rounds=1)).select("#code") == []


def test_the_number_available_is_shown_as_given_when_no_order_is_left(page_of):
    page = page_of(dw.plan(falling_curve(), PRICES, available=5000, rounds=0))
    assert "including those owned5,000 examples" in words(page.select_one("#assumptions"))


def test_the_command_writes_the_page_and_quotes_itself(tmp_path):
    repeated_curve().save(curve := tmp_path / "my curve.csv")
    arguments = ["plan", "--curve", str(curve), *PRICE_FLAGS, "--report", str(tmp_path / "plan.html")]
    fields = run_json(*arguments)
    page = markup(tmp_path / "plan.html")
    assert is_rounded_from(tiles(page)["Expected saving"], fields["order_saving"])
    assert shlex.split(words(page.select_one("#command"))) == ["dataworth", *arguments, "--json"]
    assert hashlib.sha256(curve.read_bytes()).hexdigest() in words(page.select_one("#repeat"))


def test_the_command_compares_learners_on_the_page(tmp_path):
    table(120).write_csv(data := tmp_path / "data.csv")
    learners = ["--learner", "naive-bayes", "--learner", "tree", "--folds", 2, "--repeats", 1, "--jobs", 1]
    fields = run_json(
        "plan", data, "--target", "label", *learners, *PRICE_FLAGS, "--report", tmp_path / "p.html"
    )
    page = markup(tmp_path / "p.html")
    assert [words(row.td) for row in page.select("#learners tbody tr")] == list(fields["plans"])
    assert len(page.select("a[download]")) == 2


@pytest.mark.parametrize(
    ("name", "cause"), [("nowhere/plan.html", "no folder"), ("data.csv", "ends in .html")]
)
def test_a_page_that_cannot_be_written_is_refused_before_any_work(tmp_path, name, cause):
    (data := tmp_path / "data.csv").write_text("not a table")
    assert cause in refusal("plan", data, "--target", "label", *PRICE_FLAGS, "--report", tmp_path / name)
    with pytest.raises(dw.InputError, match=cause):
        dw.plan(falling_curve(), PRICES).report(tmp_path / name)
    assert data.read_text() == "not a table"


def test_a_campaign_page_never_reads_as_a_second_order(tmp_path):
    ledger, path = tmp_path / "labels.db", tmp_path / "campaign.html"
    campaign = doubling(ledger)
    assert run("campaign", "next", ledger, "--report", path).exit_code == 0
    assert words(markup(path).h1).startswith("Buy 800 more examples for 340")
    assert "This is order 1 in the ledger" in words(markup(path).header)

    campaign.tell(curve_up_to(1000))
    for command in ("status", "history"):
        path.unlink()
        assert run("campaign", command, ledger, "--report", path).exit_code == 0
        assert words(markup(path).h1).endswith("is still open: 200 delivered and 600 outstanding.")
        assert tiles(markup(path)) == {}
    cells = [words(each) for each in markup(path).select("#campaign tbody td")]
    assert (cells[2], cells[3], cells[-1]) == ("800", "200", "open")


def test_a_campaign_page_keeps_what_was_paid_apart_from_the_choices(page_of):
    campaign = doubling()
    campaign.ask()
    campaign.tell(curve_up_to(1600), paid=333.33)
    campaign.change(schedule="adaptive")
    assert "this campaign has paid 333.33 currency units" in words(page_of(campaign).select_one("#choices"))


def test_the_title_and_the_currency_stay_text(tmp_path):
    plan = dw.plan(falling_curve(), PRICES.replace(title="<i>Q3</i> & more", currency="<b>"))
    for title, shown in [(None, "<i>Q3</i> & more"), ("</title>x", "</title>x")]:
        plan.report(tmp_path / "page.html", title=title)
        page = markup(tmp_path / "page.html")
        assert words(page.title) == words(page.select_one("#title")) == shown
        assert page.select("i, b") == []


@pytest.mark.parametrize(
    ("learners", "costs"),
    [
        (1, PRICES),
        (6, PRICES.replace(per_example=0.5, packs={k**3 + 6: 0.41 * k**2.9 + 2.3 for k in range(3, 9)})),
    ],
)
def test_the_page_is_small_enough_to_send(tmp_path, learners, costs):
    curves = [repeated_curve(seed, learner=f"learner {seed}") for seed in range(learners)]
    result = dw.compare_learners(curves, costs, rounds=1) if learners > 1 else dw.plan(curves[0], costs)
    result.report(page := tmp_path / "page.html")
    assert page.stat().st_size < 2_000_000


def test_a_campaign_page_trains_and_orders_nothing(page_of):
    campaign = dw.Campaign(FEE_PRICES, table(100), "label", schedule="geometric", **QUICK)
    campaign.tell(table(campaign.ask().size, seed=1))
    before = campaign.history()
    assert "have not been measured yet" in words(page_of(campaign).h1)
    assert campaign.history() == before


def test_a_campaign_with_nothing_in_hand_has_a_page(page_of):
    page = page_of(dw.Campaign(FEE_PRICES, available=5000))
    assert words(page.h1).startswith("Buy ")
    assert page.select(".chart") == []
