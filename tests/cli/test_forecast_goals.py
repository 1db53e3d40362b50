import pytest

from support.commands import refusal, run_json

ACCURACIES = "n,accuracy\n250,0.80\n500,0.85\n1000,0.88\n2000,0.90\n"


def test_a_goal_score_is_the_complement_of_a_goal_error(saved):
    command = ["forecast", "--curve", saved(ACCURACIES)]
    by_score = run_json(*command, "--goal-score", "91%")
    assert by_score == run_json(*command, "--goal-error", "0.09")
    assert by_score["goal"]["error"] == 0.09


def test_an_error_goal_that_looks_like_a_score_is_warned_of(saved):
    warnings = run_json("forecast", "--curve", saved(ACCURACIES), "--goal-error", "95%")["warnings"]
    (message,) = [each["message"] for each in warnings if each["code"] == "goal-like-a-score"]
    assert "--goal-score 0.95 or --goal-error 0.05" in message


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (ACCURACIES, ["--goal-score", "95"], "at most 1"),
        (ACCURACIES, ["--goal-score", "0.9", "--goal-error", "0.1"], "not both"),
        ("n,rmse\n100,3\n200,2.5\n400,2.2\n", ["--goal-score", "0.9"], "measures rmse"),
    ],
)
def test_a_goal_score_that_cannot_be_meant_is_refused(saved, content, flags, cause):
    assert cause in refusal("forecast", "--curve", saved(content), *flags)
