import json
import pickle

import numpy as np
import pytest

import dataworth as dw
from support.commands import run, run_json
from support.measuring import QUICK, blobs, customers

SIZES = 50 * 2 ** np.arange(6)
COSTS = dw.Costs(per_example=1, per_error=1, predictions=1_000_000)
CAPPED = {"available": 1600}


def power_curve(name, scale, exponent, *, wobble=(0, 0, 0, 0, 0), rows=100_000):
    """Five splits of scale * n ** -exponent, each shifted by its `wobble`."""
    n, split = np.tile(SIZES, 5), np.repeat(np.arange(5), len(SIZES))
    error = scale * n**-exponent + np.array(wobble)[split]
    return dw.Curve(n, error, split=split, eval_rows=rows, learner=name)


def compared(*curves, costs=COSTS, **options):
    return dw.compare_learners([dw.forecast(curve, family="power") for curve in curves], costs, **options)


def test_each_learner_is_costed_at_its_own_optimum():
    curves = power_curve("simple", 0.3, 0.1), power_curve("hungry", 4, 0.4)
    result = compared(*curves)
    n = np.arange(1600, 1_000_000)
    totals = {"hungry": n + 4e6 * n**-0.4, "simple": n + 0.3e6 * n**-0.1}
    assert list(result.plans) == ["hungry", "simple"]
    for name, plan in result.plans.items():
        assert plan.total_cost == pytest.approx(totals[name].min(), rel=0.01)
    assert result.cheapest == "hungry"
    assert str(compared(*curves, **CAPPED)).startswith("Use simple")


@pytest.mark.parametrize(("scale", "measured"), [(2, True), (4, False)])
def test_curves_cross_where_their_formulas_do(scale, measured):
    result = compared(power_curve("hungry", scale, 0.4), power_curve("simple", 0.3, 0.1))
    (crossing,) = result.crossings
    assert crossing.n == pytest.approx((scale / 0.3) ** (1 / 0.3), rel=0.02)
    assert (crossing.below, crossing.above, crossing.measured) == ("simple", "hungry", measured)
    assert ("forecast to overtake" in str(result)) is not measured


def test_a_lead_is_judged_against_the_noise_that_the_splits_do_not_share():
    luck = np.array([0.02, -0.02, 0.01, -0.01, 0])
    one = power_curve("one", 1, 0.2, wobble=luck)
    assert compared(one, power_curve("other", 1.05, 0.2, wobble=luck), **CAPPED).rivals == ()
    unsure = compared(one, power_curve("other", 1.05, 0.2, wobble=-luck), **CAPPED)
    assert (unsure.cheapest, unsure.rivals, unsure.crossings) == ("one", ("other",), ())
    assert "too close to call" in str(unsure)


def test_curves_from_elsewhere_are_judged_by_their_scoring_rows():
    def rivals(rows):
        # The gap of 4.6 points is under one standard error of a difference on 50 rows.
        curves = [dw.Curve(SIZES, scale * SIZES**-0.2, eval_rows=rows) for scale in (1, 1.2)]
        return dw.compare_learners(curves, COSTS, **CAPPED).rivals

    assert rivals(50) == ("curve 2",)
    assert rivals(100_000) == ()


def test_giving_up_on_a_goal_does_not_count_as_cheap():
    curves = [power_curve("flat", 0.6, 0.01), power_curve("slow", 2.5, 0.4), power_curve("quick", 1, 0.4)]
    costs = dw.Costs(per_example=1)
    result = compared(*curves, costs=costs, goal_error=0.1, available=5000)
    assert list(result.plans) == ["quick", "slow", "flat"]
    assert (result.cheapest, result.rivals) == ("quick", ())
    assert "goal out of reach" in str(result)
    hopeless = compared(*curves[:2], costs=costs, goal_error=0.1, available=1700)
    assert hopeless.cheapest is None
    assert str(hopeless).startswith("No learner reaches the goal")


def test_the_same_learner_twice_sees_the_same_subsets_and_ties():
    curves = dw.measure_learners(["tree", "tree"], *blobs(), **QUICK)
    assert np.array_equal(curves[0].error, curves[1].error)
    assert np.array_equal(curves[0].error, dw.measure("tree", *blobs(), **QUICK).error)
    result = dw.compare_learners(curves, COSTS)
    assert (result.cheapest, result.rivals) == ("tree", ("tree (2)",))
    assert json.dumps(pickle.loads(pickle.dumps(result)).to_dict()) == json.dumps(result.to_dict())


def test_learners_are_compared_where_nothing_is_owned_or_worth_buying():
    curves = power_curve("one", 0.6, 0.2), power_curve("other", 0.8, 0.2)
    result = compared(*curves, costs=COSTS.replace(per_example=1e7), owned=0)
    assert (result.cheapest, result.plans["one"].best_size) == ("one", 0)
    assert str(result)


def test_what_cannot_be_compared_is_refused():
    curve = power_curve("one", 1, 0.2)
    for curves, cause in [
        (curve, "a list of curves"),
        ([curve], "two or more"),
        ([curve, curve], "different names"),
        ([curve, curve.replace(learner="other", metric="mse")], "differ in their metric"),
    ]:
        with pytest.raises(dw.InputError, match=cause):
            dw.compare_learners(curves, COSTS)


def test_the_plan_command_compares_its_learners(tmp_path):
    customers(400).with_row_index("id").write_csv(tmp_path / "data.csv")
    command = ["plan", tmp_path / "data.csv", "--target", "label", "--repeats", 1, "--available", 400]
    command += ["--learner", "sklearn.dummy.DummyClassifier", "--learner", "tree"]
    command += ["--example-cost", 0.4, "--error-cost", 5, "--predictions", 100_000]
    result = run_json(*command)
    assert (result["cheapest"], result["too_close_to_call"]) == ("tree", False)
    assert result["total_cost"] == result["plans"]["tree"]["total_cost"]
    text = run(*command)
    assert text.stdout.startswith("Use tree")
    assert text.stderr.count("identify rows") == 1
