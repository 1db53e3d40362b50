import numpy as np
import pytest
from scipy import stats

import dataworth as dw
from support.goals import fan
from support.measuring import blobs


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


def proof_of(curve, goal_error):
    return dw.plan(curve, dw.Costs(per_example=1), goal_error=goal_error).goal.proof


@pytest.mark.parametrize(
    "metric", ["rmse", "mse", "mae", "log-loss", "cost", "balanced-error", "1-f1", "1-auc"]
)
def test_only_an_error_rate_gets_a_proof(metric):
    n, split = np.repeat([100, 200, 400, 800], 5), np.tile(range(5), 4)
    losses = (0.2 + 2 / np.sqrt(n)) * np.random.default_rng(0).lognormal(0, 0.05, n.size)
    curve = dw.Curve(n, losses, eval_rows=200, split=split)
    assert proof_of(curve, 0.26).exact
    assert proof_of(curve.replace(metric=metric), 0.26) is None
    assert proof_of(curve.replace(unit="groups"), 0.26).exact is False


@pytest.mark.parametrize(
    ("options", "exact"),
    [
        ({}, True),
        ({"groups": np.arange(200) // 4}, False),
        ({"groups": np.arange(200)}, True),
        ({"sample_weight": 1 + np.arange(200) % 3}, False),
        ({"sample_weight": np.full(200, 2)}, True),
    ],
)
def test_groups_and_weights_make_the_proof_approximate_even_after_saving(options, exact, tmp_path):
    curve = dw.measure("tree", *blobs(200), repeats=1, **options)
    curve.save(tmp_path / "curve.csv")
    assert proof_of(curve, 0.2).exact is exact
    assert proof_of(dw.read_curve(tmp_path / "curve.csv"), 0.2).exact is exact
    dw.Campaign(dw.Costs(per_example=1), curve, goal_error=0.2, ledger=tmp_path / "ledger.db")
    assert proof_of(dw.Campaign.open(tmp_path / "ledger.db").measure(), 0.2).exact is exact
