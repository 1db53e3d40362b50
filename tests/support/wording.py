"""How figures should be written, independently of the package's own formatting."""

import re


def money(amount):
    """A payment in no named currency."""
    return f"{amount:,.2f}".removesuffix(".00") + " currency units"


def amount_in(text):
    """The first number in the text."""
    return float(re.search(r"-?\d[\d,]*(\.\d+)?", text.replace("$", ""))[0].replace(",", ""))


def is_rounded_from(text, amount, interval=None):
    """Whether the text's number has at most three digits, and is as close as `interval` calls for."""
    shown = amount_in(text)
    slack = max(0.005 * abs(amount), 0.05 * (abs(amount) if interval is None else interval[1] - interval[0]))
    return shown == float(f"{shown:.3g}") and abs(shown - amount) <= slack


def chance(probability):
    return "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"
