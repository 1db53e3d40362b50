"""The marks that stand for a missing value, in lower case."""

ANYWHERE = frozenset(
    {"?", "n/a", "#n/a", "nan", "<na>", "nat", "null", "\\n"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# Among words these may be real categories: NA is North America, and "none" is an answer.
AMONG_VALUES = ANYWHERE | {
    "na",
    "n.a.",
    "none",
    "nil",
    "missing",
    "unknown",
    "-nan",
    ".",
    "-",
    "--",
    "\u2013",
    "\u2014",
}
