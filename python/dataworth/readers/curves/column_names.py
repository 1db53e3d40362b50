"""What trainers call the columns of a learning curve."""

import re
import unicodedata
from dataclasses import dataclass, replace

from dataworth.model.losses import RATES, loss_name

_TRAINING = frozenset({"train", "training", "tr", "fit"})
_HELD_OUT = frozenset(
    {"test", "testing", "val", "valid", "validation", "eval", "evaluation", "dev", "holdout"}
)
_AMOUNTS = frozenset(
    {"n", "size", "sample", "example", "row", "instance", "record", "observation", "obs", "point", "label"}
    | {"image", "document", "sentence", "anchor", "ntrain", "trainsize", "nsample", "nrow", "samplesize"}
)
_AROUND_AMOUNTS = frozenset(
    {"num", "number", "no", "nb", "of", "count", "set", "data", "dataset", "subset", "abs"}
) | {
    "labeled",
    "labelled",
    "total",
}
_SPREADS = frozenset(
    {
        "std",
        "sd",
        "stdev",
        "stddev",
        "se",
        "sem",
        "stderr",
        "standard",
        "deviation",
        "var",
        "variance",
        "ci",
        "bar",
    }
    | {
        "min",
        "max",
        "lower",
        "upper",
        "low",
        "high",
        "rank",
        "baseline",
        "count",
        "time",
        "message",
        "function",
    }
)
_SECONDS = frozenset({"time", "second", "sec", "s", "traintime", "fittime"})
_SPLITS = frozenset({"split", "fold", "cv fold", "split id", "fold id", "outer seed"})
_REPEATS = frozenset({"split", "fold", "run", "seed", "rep", "repeat", "trial", "cv"})
_SETTINGS = frozenset(
    {"model", "learner", "algorithm", "algo", "classifier", "estimator", "method", "dataset", "data set"}
    | {"metric", "task", "experiment", "config", "architecture", "strategy", "model name"}
)


@dataclass(frozen=True)
class Quantity:
    """What a column measures. `metric` names the loss, which is 1 - value for a score."""

    metric: str
    is_score: bool = False
    # "error" and "score" fit any metric, so an option may name another.
    is_vague: bool = False

    @property
    def is_fraction(self) -> bool:
        """Whether values up to 100 can only be percentages."""
        return self.is_score or self.metric in RATES


# The first match holds, so longer names come first.
_QUANTITIES = {
    r"zero one|0 1 loss|misclassification|error rate|wer|cer": Quantity("error"),
    r"balanced err(or)?": Quantity("balanced-error"),
    r"balanced acc(uracy)?": Quantity("balanced-error", is_score=True),
    r"rmse|root mean squared? error": Quantity("rmse"),
    r"mse|squared? error": Quantity("mse"),
    r"mape|absolute percentage error": Quantity("mape"),
    r"mae|absolute error": Quantity("mae"),
    r"log ?loss|cross ?entropy|nll": Quantity("log-loss"),
    r"brier": Quantity("brier"),
    r"perplexity|ppl": Quantity("perplexity"),
    r"acc(uracy)?|top ?1(?! err)|percent correct|exact match": Quantity("error", is_score=True),
    r"f1|f ?score|f ?measure": Quantity("1-f1", is_score=True),
    r"auc|auroc": Quantity("1-auc", is_score=True),
    r"r2|r squared": Quantity("1-r2", is_score=True),
    **{name: Quantity(f"1-{name}", is_score=True) for name in ("precision", "recall", "dice", "iou", "bleu")},
    r"err(or)?": Quantity("error", is_vague=True),
    r"loss(es|e)?": Quantity("loss", is_vague=True),
    r"score": Quantity("error", is_score=True, is_vague=True),
}


def words(name: str) -> list[str]:
    """A name's words, in lower case and singular."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name)).lower()
    return [re.sub(r"(?<=\w\w[^s])s$", "", word) for word in re.findall(r"[^\W_]+", spaced)]


def quantity(name: str) -> Quantity | None:
    """What a name says that its values are; None for a spread, or for a name that says nothing."""
    if not _SPREADS.isdisjoint(said := words(name)):
        return None
    text = " ".join(said).replace("accuracie", "accuracy")
    found = next((each for form, each in _QUANTITIES.items() if re.search(rf"\b({form})\b", text)), None)
    is_complement = re.search(r"(^|[\s_(])1\s*[-\u2212]|one.?minus", name, re.IGNORECASE)
    return replace(found, is_score=not found.is_score) if found and is_complement else found


def named_metric(metric: str) -> Quantity:
    """What an option says. It may name a score, as "accuracy" does."""
    found = quantity(metric) if isinstance(metric, str) else None
    return found if found and found.is_score else Quantity(loss_name(metric))


def is_of_training(name: str) -> bool:
    return not _TRAINING.isdisjoint(words(name)) and not is_held_out(name)


def is_held_out(name: str) -> bool:
    return not _HELD_OUT.isdisjoint(words(name))


def is_size(name: str) -> bool:
    return _is_amount(name, _TRAINING)


def is_eval_rows(name: str) -> bool:
    return is_held_out(name) and _is_amount(name, _HELD_OUT)


def is_fit_seconds(name: str) -> bool:
    said = set(words(name))
    return (
        bool(said & _SECONDS)
        and said != {"time"}
        and said != {"s"}
        and said <= _SECONDS | _TRAINING | {"cpu", "mean"}
    )


def is_split(name: str) -> bool:
    return " ".join(words(name)) in _SPLITS


def is_repeat(name: str) -> bool:
    return not _REPEATS.isdisjoint(re.findall("[a-z]+", " ".join(words(name))))


def is_setting(name: str) -> bool:
    return " ".join(words(name)) in _SETTINGS


def is_in_percent(name: str) -> bool:
    return "%" in name or not {"pct", "percent"}.isdisjoint(words(name))


def without_fold(name: str) -> str:
    """The same for the columns of one measure on several folds, as split0_score and split1_score are."""
    return re.sub(rf"\b({'|'.join(sorted(_REPEATS))}) ?\d+\b|(?<!top) \d+$", "#", " ".join(words(name)))


def _is_amount(name: str, roles: frozenset[str]) -> bool:
    said = set(words(name))
    counts = said & _AMOUNTS or (said & {"num", "count"} and said & roles)
    return bool(counts) and said != {"label"} and said <= _AMOUNTS | _AROUND_AMOUNTS | roles
