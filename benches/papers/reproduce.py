"""Reproduces Weiss and Tian (2008) and Last (2009) with Weka's J48, and prints the tables for the manual.

    DATAWORTH_DATA=FOLDER python benches/papers/reproduce.py [build/papers]

FOLDER/datasets holds the tables as NAME.csv.gz, with the label last. Curves and figures go to the output
folder. A second run measures only the curves that are not there yet.
"""

import os
import sys
from pathlib import Path

import last
import weiss_tian
from measuring import LAST, LASTS_POOLS, WEISS_TIAN, WEISS_TIAN_TABLES, curve_of, measure_missing
from publishing import print_table

import dataworth as dw


def main(output: Path) -> None:
    measure_missing(Path(os.environ.get("DATAWORTH_DATA", ""), "datasets"), output / "curves")
    lasts = {table: curve_of(table, LAST, output / "curves") for table in LASTS_POOLS}
    theirs = {table: curve_of(table, WEISS_TIAN, output / "curves") for table in WEISS_TIAN_TABLES}
    print_table(
        "What was measured",
        ["table", "protocol", "pool", "sizes", "runs", "error with the whole pool"],
        [
            _measured(table, protocol, curve)
            for protocol, curves in ((LAST, lasts), (WEISS_TIAN, theirs))
            for table, curve in curves.items()
        ],
    )
    last.report(lasts, output)
    weiss_tian.report(theirs, output)
    print(f"The figures are in {output}.", file=sys.stderr)


def _measured(table: str, protocol: str, curve: dw.Curve) -> list[str]:
    points = dw.analyses.learning_curves(curve).rows
    runs = " to ".join(map(str, dict.fromkeys([points[0]["runs"], points[-1]["runs"]])))
    return [table, protocol, f"{curve.owned:,}", str(len(points)), runs, f"{points[-1]['error']:.1%}"]


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else "build/papers"))
    except dw.DataworthError as refusal:
        sys.exit(f"{refusal}\n\n{__doc__}")
