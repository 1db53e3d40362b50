"""What trainers and experiment trackers call the columns of a learning curve."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from dataworth.model.losses import RATES, loss_name

Role = Literal["problem", "model", "setting", "progress", "repeat", "bookkeeping", "outcome"]


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TRAINING = _set("train training trn tr fit")
_HELD_OUT = _set("test testing tst val valid validation eval evaluation dev holdout heldout")
_SIZE_WORDS = _set(
    "n size sample example row instance record observation obs point label image document sentence anchor "
    "ntrain trainsize nsample nrow samplesize"
)
_SIZE_QUALIFIERS = _set("num number no nb of count set data dataset subset abs labeled labelled total used")
_SIZE_UNITS = {
    _set("token"): "tokens",
    _set("word"): "words",
    **{
        _set(f"{time} {kind}"): f"{time}s of {kind}"
        for time in ("hour", "minute")
        for kind in ("audio", "speech", "video")
    },
}
_SHARES = _set("fraction frac share proportion portion ratio percent percentage pct")
_SPREADS = _set(
    "std sd stdev stddev se sem stderr standard deviation var variance ci bar min max lower upper low high "
    "rank baseline count time message function margin gap diff difference delta"
)
_REPEATS = _set("split fold kfold seed rep repeat repetition replicate replication resample bootstrap cv")
_RUNS = _set("run trial")
# A number after one of these belongs to that word.
_NUMBERED = _REPEATS | _RUNS | _set("top at class label model experiment exp epoch round task version")
# These say nothing of what a result measures.
_FILLERS = _set("mean avg average median best final result value y column of on set oob top pct percent")
_TIMES = _set("time runtime duration elapsed traintime fittime walltime")
SECONDS_IN = {
    unit: seconds
    for units, seconds in {
        "ms msec millisecond milli": 0.001,
        "s sec second": 1.0,
        "m min minute": 60.0,
        "h hr hrs hour": 3600.0,
        "d day": 86400.0,
    }.items()
    for unit in units.split()
}

# Trackers put these before the names that users chose.
_SETTING_PREFIX = r"(?:h?params?|parameters?|config|cfg|args)[./_:]"
_PREFIX = re.compile(rf"^(?:{_SETTING_PREFIX}|(?:metrics?|summary|tags)[./:]|metrics_)(?=.)", re.IGNORECASE)
_MIXED_CASE = re.compile(r"mAP|m?IoU|nDCG|chrF")
_WITH_SPREAD = re.compile(r"(±|\+/?-).*|(?<=mean) ?\((sd|std|se)\)", re.IGNORECASE)
_PER_CLASS = re.compile(
    r"\b(per (class|cls|label|category|cat|intent|topic|specie)|(k |n )?shot|kshot|ipc)\b"
)
_MULTIPLES = {"k": 10**3, "t": 10**3, "m": 10**6, "b": 10**9}
_MULTIPLE = re.compile(r"[(\[](k|K|M|B)[)\]]|(?i:(?:in.)?(thousand|million|billion)s?)")
# The first match is used.
_ROLES: dict[Role, str] = {
    "problem": r"^(metric|measure|scoring|data ?set|task)( name)?$",
    "model": r"^(model|learner|algorithm|algo|classifier|estimator|method|experiment|config|architecture|arch"
    r"|backbone|strategy)( name| type)?$",
    "repeat": rf"^(?!min )(.* )?({'|'.join(_REPEATS)}|random state|rng)\d*\b",
    "progress": r"^(train |trainer )?(global )?(epoch|step|checkpoint|ckpt)$",
    "setting": r"^(c|param|hyperparameter)$|\b(lr|learning rate|depth|(n|num) (estimator|leave|layer|neighbor"
    r"|tree|epoch|param|parameter)|batch size|dropout|weight decay|momentum|optimizer|alpha|gamma|lambda"
    r"|hidden|kernel|penalty|subsample|colsample|warmup|patience)\b",
    "bookkeeping": rf"\b({'|'.join(_RUNS)}|id|uuid|index|unnamed|iter|iteration|user|host|hostname|gpu|device"
    r"|date|created|updated|timestamp|uri|path|dir|commit|state|status)\d*\b",
}


@dataclass(frozen=True)
class Quantity:
    """What a column measures. `metric` names the loss, which is 1 - value for a score."""

    metric: str
    is_score: bool = False
    # "error" and "score" fit any metric, so an option may name another.
    is_generic: bool = False

    @property
    def is_fraction(self) -> bool:
        """Whether values up to 100 can only be percentages."""
        return self.is_score or self.metric in RATES


# Rates of words and characters, which insertions can take above 1.
EDIT_RATES = ("wer", "cer")
_OTHER_SCORES = "precision recall dice bleu mrr mcc kappa meteor chrf ssim jaccard sensitivity specificity"
_OTHER_LOSSES = "deviance rmsle msle smape mase crps pinball fid ece divergence distance"
# The first match is used, so longer names come first.
_QUANTITIES = {
    r"wer|word error": Quantity("wer"),
    r"cer|char(acter)? error": Quantity("cer"),
    r"zero one|0 1 loss|misclassification|error rate": Quantity("error"),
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
    r"m?ap\d*|mean average precision": Quantity("1-map", is_score=True),
    r"m?iou": Quantity("1-iou", is_score=True),
    r"ndcg\d*": Quantity("1-ndcg", is_score=True),
    r"rouge\w*": Quantity("1-rouge", is_score=True),
    **{name: Quantity(f"1-{name}", is_score=True) for name in _OTHER_SCORES.split()},
    **{name: Quantity(name) for name in _OTHER_LOSSES.split()},
    r"err(or)?": Quantity("error", is_generic=True),
    r"loss(es|e)?": Quantity("loss", is_generic=True),
    r"score": Quantity("error", is_score=True, is_generic=True),
}


def words(name: str) -> list[str]:
    """A name's words, in lower case and singular, without a tracker's prefix."""
    name = _WITH_SPREAD.sub("", _PREFIX.sub("", unicodedata.normalize("NFKC", name)))
    name = _MIXED_CASE.sub(lambda found: f" {found[0].lower()}", name)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("classes", "class")
    spaced = re.sub(r"out.of.sample|held.out", "test", re.sub(r"(?<![a-z])in.sample(?!s)", "train", spaced))
    return [re.sub(r"(?<=\w\w[^su])s$", "", word) for word in re.findall(r"[^\W_]+", spaced)]


def phrase(name: str) -> str:
    return " ".join(words(name))


@lru_cache(maxsize=1024)
def quantity(name: str) -> Quantity | None:
    """The quantity that a name refers to. None for a spread, a parameter or an unknown name."""
    if not _SPREADS.isdisjoint(words(name)) or is_parameter(name):
        return None
    text = phrase(name).replace("accuracie", "accuracy")
    found = next((each for form, each in _QUANTITIES.items() if re.search(rf"\b({form})\b", text)), None)
    if found and found.is_score and re.search(r"\bloss", text):  # As in dice_loss.
        return Quantity("loss", is_generic=True)
    return replace(found, is_score=not found.is_score) if found and _is_complement(name) else found


def _is_complement(name: str) -> bool:
    """True for "1 - accuracy", but not for "seed 1 - accuracy" or "top_1-acc"."""
    if found := re.search(r"(^|[\s_(])1\s*[-\u2212]", name):
        return found[1] == "(" or _NUMBERED.isdisjoint(words(name[: found.start()])[-1:])
    return re.search(r"one.?minus", name, re.IGNORECASE) is not None


def named_metric(metric: str) -> Quantity:
    """The quantity for the `metric` option, which may name a score such as "accuracy"."""
    found = quantity(metric) if isinstance(metric, str) else None
    return found if found and found.is_score else Quantity(loss_name(metric))


def is_plain_result(name: str) -> bool:
    """Whether a name, such as `test_error` or `seed_0`, has no word that could stand for another metric."""
    usual = _FILLERS | _HELD_OUT | _TRAINING | _REPEATS | _RUNS
    usual |= _set("error err score classification generalization")
    return set(re.findall(r"[^\W\d]+", phrase(name))) <= usual


@lru_cache(maxsize=1024)
def role(name: str) -> Role | None:
    """What a column that is neither the size nor the result says about a run."""
    name_words = set(words(name))
    if quantity(name) or name.startswith("metrics.") or is_eval_rows(name) or seconds_in_unit(name):
        return "outcome"
    found = next((each for each, form in _ROLES.items() if re.search(form, phrase(name))), None)
    if is_parameter(name) and found in (None, "progress"):
        return "setting"
    if found == "setting" and name.startswith("train/"):  # A logged value, such as the last learning rate.
        return None
    return found or (
        "outcome" if name_words & _set("std sd stderr ci time runtime mean best final") else None
    )


def numbers_repeats(name: str) -> bool:
    """Whether a column says which seed, fold or run a row is."""
    return role(name) == "repeat" or phrase(name) in _RUNS


def is_parameter(name: str) -> bool:
    return re.match(_SETTING_PREFIX, name, re.IGNORECASE) is not None


def is_of_training(name: str) -> bool:
    return not _TRAINING.isdisjoint(words(name)) and not is_held_out(name)


def is_held_out(name: str) -> bool:
    return not _HELD_OUT.isdisjoint(words(name))


def size_columns(names: list[str]) -> list[str]:
    """The names that best fit the training size. A total is better than a share or a count per class."""
    totals = [name for name in names if _names_a_count(_size_words(name), _TRAINING) and "%" not in name]
    found = totals or list(filter(is_relative_size, names)) or list(filter(size_unit, names))
    return [name for name in found if name == "n"] or list(filter(is_of_training, found)) or found


def size_unit(name: str) -> str | None:
    """What a column of sizes counts, if its name gives a unit other than examples."""
    return _SIZE_UNITS.get(frozenset(_size_words(name)) - _SIZE_QUALIFIERS - _TRAINING - {"n", "size", "in"})


def size_multiple(name: str) -> int:
    """What one in a column of sizes stands for, as in `tokens (B)` or `examples_in_thousands`."""
    found = _MULTIPLE.search(name)
    return _MULTIPLES[(found[1] or found[2])[0].lower()] if found and not is_per_class(name) else 1


def _size_words(name: str) -> set[str]:
    return set(words(_MULTIPLE.sub(" ", name)))


def is_per_class(name: str) -> bool:
    return _PER_CLASS.search(phrase(name).replace("perclass", "per class")) is not None or "/class" in name


def is_relative_size(name: str) -> bool:
    """Whether a column counts the training examples of one class, or gives their share of a whole."""
    rest = set(_PER_CLASS.sub("", phrase(name)).split())
    is_relative = is_per_class(name) or bool(rest & _SHARES) or "%" in name
    return is_relative and rest <= _SIZE_WORDS | _SIZE_QUALIFIERS | _TRAINING | _SHARES | {"k", "class"}


def is_share(name: str) -> bool:
    return "%" in name or not _SHARES.isdisjoint(words(name))


def is_class_count(name: str) -> bool:
    form = r"(n|num|nb|number of) ?(class|way)|class count|way"
    return name.lower() == "classes" or re.fullmatch(form, phrase(name)) is not None


def is_eval_rows(name: str) -> bool:
    return is_held_out(name) and _names_a_count(set(words(name)), _HELD_OUT)


def seconds_in_unit(name: str) -> float | None:
    """For a column of training times, the seconds in its unit. A time with no unit is in seconds."""
    name_words = set(words(name))
    units = name_words & SECONDS_IN.keys()
    rest = name_words - units - {"mean", "avg", "total", "in", "wall", "clock"}
    if len(units) > 1 or not rest <= _TIMES | _TRAINING | {"cpu", "gpu"}:
        return None
    if units:
        unit = units.pop()
        return SECONDS_IN[unit] if rest or unit in ("sec", "second", "minute", "hour") else None
    return 1.0 if rest & _TIMES and rest != {"time"} else None


def may_name_the_metric(name: str) -> bool:
    return phrase(name) in ("metric", "metric name", "variable")


def is_split(name: str) -> bool:
    return phrase(name) in ("split", "fold", "cv fold", "split id", "fold id", "outer seed")


def is_in_percent(name: str) -> bool:
    return "%" in name or not {"pct", "percent"}.isdisjoint(words(name))


def without_fold(name: str) -> str:
    """The name with # for its fold or seed, so that acc_seed0 and acc_seed1 become equal."""
    text = re.sub(rf"\b({'|'.join(sorted(_REPEATS | _RUNS))}) ?\d+\b", "#", phrase(name))
    # The number in recall@5, top_5 or rouge_2 belongs to the metric.
    if "@" in name or re.search(r"\b(top|at|class|rouge|bleu|ndcg|cut|k|m?ap\d*)( \d+)+$", text):
        return text
    # The number in acc_model_2 or acc_depth_10 tells two curves apart.
    if (last := re.search(r"(\w+) \d+$", text)) and role(last[1]) in ("model", "setting", "progress"):
        return text
    return re.sub(r" \d+$", "#", text)


def has_bare_number(name: str) -> bool:
    """True for acc_5, whose number may mean anything. False for acc_seed_5, and for scores.5 of a list."""
    is_named = not (_REPEATS | _RUNS).isdisjoint(re.findall(r"[^\W\d]+", phrase(name)))
    return not is_named and re.search(r"[ _-]\d+$", name) is not None


def _names_a_count(name_words: set[str], roles: frozenset[str]) -> bool:
    counts = name_words & _SIZE_WORDS or (name_words & {"num", "count"} and name_words & roles)
    return bool(counts) and name_words != {"label"} and name_words <= _SIZE_WORDS | _SIZE_QUALIFIERS | roles
