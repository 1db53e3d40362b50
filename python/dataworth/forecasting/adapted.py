"""A prior that was adapted to a team's own curves, with how it compared with the default."""

from dataclasses import asdict, dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

from dataworth.forecasting.auto.prior import Prior
from dataworth.forecasting.forecasters import PriorForecaster
from dataworth.model.protocols import NOT_AN_OPTION
from dataworth.model.value import Shown

if TYPE_CHECKING:
    from dataworth.report.text.summary import Summary


@dataclass(frozen=True, kw_only=True)
class ForecastScores:
    """The accuracy of forecasts at about 2 to 16 times the size of their pilots, averaged over curves.

    Attributes:
        miss: The mean of `abs(log(median forecast / truth))`, so 0.1 is a miss of about 10%.
        interval_score: The width of the 90% interval, plus 20 times the distance by which the true loss lies
            outside it, as a share of the true loss. It is a geometric mean, and lower is better.
        held: The coverage, that is, the share of the 90% intervals that contained the true loss.
    """

    miss: float
    interval_score: float
    held: float


@dataclass(frozen=True, kw_only=True)
class AdaptedPrior(PriorForecaster, Shown):
    """A forecaster that is adapted to your own complete curves, as returned by `fit_prior`.

    Pass it to `forecast` as the `forecaster`. Print it to see how it compares with the default forecast.

    Attributes:
        name: The name that its forecasts show.
        prior: The fitted weights.
        curves: The number of curves that it was fitted on.
        scores: Its cross-validated accuracy. `scores.miss` is the mean absolute log ratio of the median
            forecast to the true loss. `scores.held` is the coverage of the 90% intervals.
            `scores.interval_score` penalises both wide intervals and misses, and lower is better.
        default_scores: The accuracy of the default forecast on the same curves.
    """

    prior: Prior = field(repr=False, metadata=NOT_AN_OPTION)
    curves: int = field(metadata=NOT_AN_OPTION)
    scores: ForecastScores = field(metadata=NOT_AN_OPTION)
    default_scores: ForecastScores = field(metadata=NOT_AN_OPTION)

    @property
    def beats_default(self) -> bool:
        """Whether its cross-validated interval score is at least 2% lower than that of the default."""
        return self.scores.interval_score <= 0.98 * self.default_scores.interval_score

    def save(self, path: str | PathLike[str]) -> None:
        """Save the prior to a file. You can then give the path wherever a forecaster is accepted.

        The file contains only the weights, and none of your curves.
        """
        self.prior.save(path)

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison with the default forecast as a dict, as `--json` prints it."""
        return {
            "curves": self.curves,
            "beats_default": self.beats_default,
            "scores": asdict(self.scores),
            "default_scores": asdict(self.default_scores),
        }

    def _summary(self) -> "Summary":
        from dataworth.report.text.priors import prior_summary

        return prior_summary(self)
