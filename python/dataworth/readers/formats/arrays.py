"""NumPy's npz archives and LIBSVM files, to cells."""

import io
import re
from typing import Any

import numpy as np
import polars as pl

from dataworth.model.wording import listed
from dataworth.readers import size_limits
from dataworth.readers.grid import Cells, distinct_names
from dataworth.readers.log import ReadLog
from dataworth.readers.source import UNPACKING_ERRORS

LIBSVM_START = re.compile(
    r"(?:\s*+#[^\n]*+)*+(?:\s*+[-+\d.,e]++ *+\n){0,9}\s*+[-+\d.,e]++"
    r"(?:[ \t]++(?:qid|[1-9]\d*+|0):[-+\d.eE]++)++[ \t]*+(?:#|\n|$)"
)


def read_npz(data: bytes, log: ReadLog) -> Cells:
    """A matrix X gives the columns X.0, X.1 and so on."""
    fix = "Load it with NumPy, and pass the arrays to dataworth.measure."
    try:
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
    except (*UNPACKING_ERRORS, MemoryError) as cause:
        raise log.refusal(f"it cannot be read as a NumPy archive ({cause}). {fix}") from None
    lengths = {
        len(each) if each.ndim and each.size and each.dtype.kind in "biufU" else 0 for each in arrays.values()
    }
    if len(lengths) > 1 or 0 in lengths:
        shapes = listed(f"{name} {each.shape}" for name, each in arrays.items())
        raise log.refusal(
            f"its NumPy arrays ({shapes}) must contain numbers or text, and have the same number of rows. "
            f"{fix}"
        )
    flat = {name: each.reshape(len(each), -1) for name, each in arrays.items()}
    size_limits.check_shape(log.source, lengths.pop(), sum(each.shape[1] for each in flat.values()))
    return _cells(
        {
            f"{name}.{place}" if matrix.shape[1] > 1 else name: column
            for name, matrix in flat.items()
            for place, column in enumerate(matrix.T)
        }
    )


def read_libsvm(text: str, log: ReadLog) -> Cells:
    """The label, and then a column for each index: x1, x2 and so on."""
    from sklearn.datasets import load_svmlight_file

    try:
        features, labels = load_svmlight_file(io.BytesIO(text.encode(errors="replace")), zero_based=True)
    except (ValueError, OverflowError) as cause:
        raise log.refusal(
            f"it cannot be read as LIBSVM ({cause!s:.100}). Give each line one label and increasing "
            "indices, or save the table as CSV."
        ) from None
    first = int(0 not in features.indices)
    size_limits.check_shape(log.source, features.shape[0], features.shape[1] + 1 - first)
    log.remarks.append("LIBSVM")
    columns = enumerate(features.toarray().T[first:], first)
    return _cells({"label": labels} | {f"x{index}": column for index, column in columns})


def _cells(columns: dict[str, Any]) -> Cells:
    frame = pl.DataFrame(dict(zip(distinct_names(list(columns)), columns.values(), strict=True)))
    return Cells(frame.cast({pl.Boolean: pl.String}), np.arange(frame.height) + 1)
