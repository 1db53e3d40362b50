"""Rows, suppliers and campaigns that the tests of campaigns share."""

import numpy as np
import polars as pl

import dataworth as dw
from support.curves import falling_curve

FEE_PRICES = dw.Costs(per_example=0.4, per_error=5, predictions=100_000, per_order=20)
# Few fits of a quick learner.
QUICK = {"learner": "naive-bayes", "measuring": {"cv": 2, "repeats": 1, "sizes": [0.25, 0.5, 1.0]}}


def curve_up_to(total):
    """0.1 + 2 / sqrt(n), measured on all of `total` examples."""
    return falling_curve([total // 8, total // 4, total // 2, total], eval_rows=5000)


def doubling(ledger=None, costs=FEE_PRICES, **options):
    """Owns 800 examples, so that its first order is 800 more for 340."""
    return dw.Campaign(costs, curve_up_to(800), ledger=ledger, **{"schedule": "geometric"} | options)


def supplier_of_curves(campaign, calls):
    def acquire(examples):
        calls.append(examples)
        return curve_up_to(campaign.status().owned + examples)

    return acquire


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    height, colour = rng.normal(size=rows), rng.choice(["red", "green", "blue"], rows)
    label = np.where(height + (colour == "red") + rng.normal(size=rows) > 0.5, "yes", "no")
    return pl.DataFrame(
        {"height": height, "age": rng.integers(18, 80, rows), "colour": colour, "label": label}
    )


def codes(result):
    return [each.code for each in result.warnings]


def items(rows, seed=0):
    """A table whose rows have ids with leading zeros."""
    ids = pl.Series("item", [f"{seed}{number:05}" for number in range(rows)])
    return table(rows, seed).insert_column(0, ids)


def labelled(path, truth, on="item"):
    """A file to label, as text, with the labels filled in."""
    rows = pl.read_csv(path, infer_schema=False)
    return rows.update(truth.select(pl.col(on, "label").cast(pl.String)), on=on)
