"""Write scikit-learn's bundled handwritten digits as a CSV file, to have a real table to try."""

import sys

import polars as pl
from sklearn.datasets import load_digits

digits = load_digits()
table = pl.DataFrame(digits.data.astype(int), schema=digits.feature_names).with_columns(digit=digits.target)
table.write_csv(sys.argv[1])
