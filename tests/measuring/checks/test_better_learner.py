"""A named learner that is clearly worse than a quick built-in one."""

import re

import pytest
from sklearn.datasets import make_circles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import dataworth as dw
from support.measuring import blobs, codes, notice

X, Y = make_circles(400, noise=0.15, factor=0.4, random_state=0)
COSTS = dw.Costs(per_example=1, per_error=2, predictions=100_000)


def test_a_plan_prices_the_switch_even_from_a_saved_curve(tmp_path):
    dw.measure(LinearDiscriminantAnalysis(), X, Y, repeats=1).save(tmp_path / "curve.csv")
    plan = dw.plan(dw.read_curve(tmp_path / "curve.csv"), COSTS)
    message = notice(plan, "better-learner").message
    rival, saving = re.search(r"learner (\S+) does.*Switching would save about ([\d,]+)", message).groups()
    better = dw.measure(rival, X, Y, repeats=1, sizes=[1.0]).error.mean()
    assert float(saving.replace(",", "")) == pytest.approx(200_000 * (plan.current_error - better), rel=0.1)
    assert "Buying without switching" in message
    (gain,) = plan.free_gains
    assert (gain.saving, gain.assumed) == (
        pytest.approx(200_000 * (plan.current_error - better), rel=0.1),
        False,
    )
    assert str(plan).startswith(f"First, with no new data: switch to the built-in learner {rival}. ")
    assert f"That should save about {saving} currency units over all predictions" in str(plan)


@pytest.mark.parametrize("seed", range(3))
def test_the_best_possible_learner_gets_no_warning(seed):
    curve = dw.measure(LinearDiscriminantAnalysis(), *blobs(300, seed=seed), repeats=1)
    assert "better-learner" not in codes(curve)


def test_a_campaign_checks_the_users_own_learner_once():
    campaign = dw.Campaign(
        COSTS, X[:300], Y[:300], learner=LinearDiscriminantAnalysis(), measuring={"repeats": 1}
    )
    assert "better-learner" in codes(campaign.plan())
    campaign.tell(X[300:], Y[300:])
    assert "better-learner" not in codes(campaign.plan())
