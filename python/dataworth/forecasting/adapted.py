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
    """How forecasts turned out, at about 2 to 16 times the size of their pilots. Each curve weighs the same.

    Attributes:
        miss: The mean of `abs(log(median forecast / truth))`, so 0.1 is a miss of about 10%.
        interval_score: The width of the 90% interval plus 20 times any overshoot, as a share of the truth.
            It is a geometric mean, and lower is better.
        held: The share of the 90% intervals that held the truth.
    """

    miss: float
    interval_score: float
    held: float


@dataclass(frozen=True, kw_only=True)
class AdaptedPrior(PriorForecaster, Shown):
    """A forecaster that `dataworth.fit_prior` adapted to finished curves.

    Attributes:
        curves: How many curves it was fitted on.
        scores: How adapting did on curves that were left out.
        default_scores: How the default forecast did on the same curves.
    """

    prior: Prior = field(repr=False, metadata=NOT_AN_OPTION)
    curves: int = field(metadata=NOT_AN_OPTION)
    scores: ForecastScores = field(metadata=NOT_AN_OPTION)
    default_scores: ForecastScores = field(metadata=NOT_AN_OPTION)

    @property
    def beats_default(self) -> bool:
        """Whether its interval score on the curves left out was at least 2% below the default's."""
        return self.scores.interval_score <= 0.98 * self.default_scores.interval_score

    def save(self, path: str | PathLike[str]) -> None:
        """Write it to a file, whose path works wherever a forecaster does. The file holds no curves."""
        self.prior.save(path)

    def to_dict(self) -> dict[str, Any]:
        """The comparison with the default, which `--json` prints."""
        return {
            "curves": self.curves,
            "beats_default": self.beats_default,
            "scores": asdict(self.scores),
            "default_scores": asdict(self.default_scores),
        }

    def _summary(self) -> "Summary":
        from dataworth.report.text.priors import prior_summary

        return prior_summary(self)
