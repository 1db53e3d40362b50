"""An adapted prior as a summary."""

from dataworth.forecasting.adapted import AdaptedPrior
from dataworth.model.wording import counted
from dataworth.report.text.summary import Summary

_LOWEST_COVERAGE = 0.8


def prior_summary(prior: AdaptedPrior) -> Summary:
    verdict = (
        "On curves that were left out, it beat the default forecast."
        if prior.beats_default
        else "On curves that were left out, it did not beat the default forecast, so keep using the default."
    )
    rows = [
        [name, f"{each.miss:.1%}", f"{each.held:.0%}", f"{each.interval_score:.1%}"]
        for name, each in (("adapted", prior.scores), ("default", prior.default_scores))
    ]
    notes = [
        "The interval score is the width of the 90% interval, plus a penalty for misses. Lower is better."
    ]
    if prior.scores.held < _LOWEST_COVERAGE:
        notes.append("The coverage of the adapted intervals is too low to trust them. Add more curves.")
    return Summary(
        [f"The prior was adapted to {counted(prior.curves, 'curves')}. {verdict}"],
        [["forecast", "mean miss", "coverage of 90% intervals", "interval score"], *rows],
        labelled=True,
        notes=notes,
    )
