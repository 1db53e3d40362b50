"""Weka's J48, a C4.5 decision tree, as the dataworth learner `j48`."""

from typing import Any

import dataworth as dw


@dw.hookimpl
def dataworth_learners() -> list[dw.Learner]:
    return [dw.Learner("j48", make_j48)]


def make_j48(task: str, random_state: int) -> Any:
    # Every command loads this module, and only those that train should wait for scikit-learn.
    from dataworth_weka.installation import server_command
    from dataworth_weka.j48 import J48

    if task != "classification":
        raise dw.InputError(
            "j48 only predicts classes, but this is a regression task. Choose another learner."
        )
    server_command()  # If Java or Weka is missing, fail once here instead of in every fit.
    return J48()
