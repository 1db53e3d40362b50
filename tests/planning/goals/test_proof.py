import numpy as np
import pytest
from scipy import stats

import dataworth as dw
from support.goals import fan


@pytest.mark.parametrize(
    ("goal", "true", "confidence", "power"),
    [
        (0.07, 0.05, 0.9, 0.8),
        (0.07, 0.063, 0.9, 0.8),
        (0.01, 0, 0.95, 0.8),
        (0.01, 0.002, 0.99, 0.95),
        (0.5, 0.4, 0.9, 0.9),
        (0.95, 0.9, 0.8, 0.5),
        (0.3, 0.29, 0.4, 0.3),
    ],
)
def test_the_fewest_labels_agree_with_a_scan_in_scipy(goal, true, confidence, power):
    labels = np.arange(1, 7000)
    allowed = stats.binom.ppf(1 - confidence, labels, goal)
    allowed -= stats.binom.cdf(allowed, labels, goal) > 1 - confidence
    first = np.flatnonzero(stats.binom.cdf(allowed, labels, true) >= power)[0]

    proof = dw.labels_to_prove(goal, true_error=true, confidence=confidence, power=power)
    assert (proof.labels, proof.most_errors, proof.exact) == (labels[first], allowed[first], True)
    assert stats.binomtest(proof.most_errors, proof.labels, goal, alternative="less").pvalue <= 1 - confidence


def test_a_flawless_model_follows_the_rule_of_three():
    assert dw.labels_to_prove(1e-6, true_error=0, confidence=0.95).labels == pytest.approx(3e6, rel=0.002)


@pytest.mark.parametrize(
    ("goal", "true", "cause"),
    [(0.07, 0.07, "below the goal"), (7, 5, "fraction"), (0.5, 0.4999999, "billion"), (1e-300, 0, "billion")],
)
def test_what_cannot_be_proved_is_refused(goal, true, cause):
    with pytest.raises(dw.InputError, match=cause):
        dw.labels_to_prove(goal, true_error=true)


def test_the_plan_sizes_the_proof_for_the_model_that_it_expects():
    plan = dw.plan(fan(), dw.Costs(per_example=1), goal_error=0.07, rounds=1)
    assert plan.goal.proof.true_error == pytest.approx(0.16 * (plan.best_size / 1000) ** -0.5)
    assert plan.goal.proof == dw.labels_to_prove(0.07, true_error=plan.goal.proof.true_error)


def test_another_loss_is_sized_from_its_scatter_and_passes_as_often_as_promised():
    rng = np.random.default_rng(0)
    n = np.repeat([100, 200, 400, 800], 60)
    losses = rng.normal(5 + 100 / n, 3 / np.sqrt(200))
    curve = dw.Curve(n, losses, eval_rows=200, split=np.tile(np.arange(60), 4), metric="mse")
    proof = dw.plan(curve, dw.Costs(per_example=1), goal_error=5.6).goal.proof
    passing = stats.norm.cdf(proof.pass_mark, [5.6, proof.true_error], 3 / np.sqrt(proof.labels))
    assert passing == pytest.approx([0.1, 0.8], abs=0.05)
    assert not proof.exact
    assert dw.plan(curve.replace(eval_rows=None), dw.Costs(per_example=1), goal_error=5.6).goal.proof is None
