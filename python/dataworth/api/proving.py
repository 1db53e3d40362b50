"""`labels_to_prove`."""

from dataworth.model.arrays import as_amount, as_probability
from dataworth.model.errors import InputError
from dataworth.model.goal_outlook import Proof
from dataworth.model.schedule import Goal
from dataworth.optimum.goals.proof import POWER, binomial_proof


def labels_to_prove(
    goal_error: float, *, true_error: float, confidence: float = 0.9, power: float = POWER
) -> Proof:
    """The smallest exact binomial test that proves an error rate to be below a goal.

    Args:
        goal_error: The rate to stay under.
        true_error: The rate that the model is thought to have.
        confidence: A model no better than the goal fails the test with at least this chance.
        power: A model of `true_error` passes it with at least this chance.
    """
    goal = Goal(error=as_probability("goal_error", goal_error), confidence=confidence)
    if (true_error := as_amount("true_error", true_error)) >= goal.error:
        raise InputError(
            f"No test can prove an error below {goal.error:g} for a model at {true_error:g}. "
            "Give a true_error below the goal."
        )
    return binomial_proof(goal, true_error, as_probability("power", power))
