"""Plays the parts that are yours in real life: it provides the tutorial's data, and acts as the labellers.

python examples/tutorial.py prepare           writes labelled.csv, test.csv and unlabelled.csv
python examples/tutorial.py label FILE.csv    fills in the column `digit` of a file to label
"""

import sys

import numpy as np
import polars as pl
from sklearn.datasets import load_digits

LABELLED, TEST, SEED = 300, 400, 1


def digits() -> pl.DataFrame:
    """The 1,797 handwritten digits that come with scikit-learn, shuffled, each with an `image_id`."""
    data = load_digits()
    table = pl.DataFrame(data.data.astype(int), schema=data.feature_names).with_columns(digit=data.target)
    return table.with_row_index("image_id")[np.random.RandomState(SEED).permutation(table.height)]


match sys.argv[1:]:
    case ["prepare"]:
        digits()[:LABELLED].drop("image_id").write_csv("labelled.csv")
        digits()[LABELLED:-TEST].drop("digit").write_csv("unlabelled.csv")
        digits()[-TEST:].drop("image_id").write_csv("test.csv")
    case ["label", path]:
        rows = pl.read_csv(path, schema_overrides={"digit": pl.Int64})
        rows.update(digits().select("image_id", "digit"), on="image_id").write_csv(path)
    case _:
        sys.exit(__doc__)
