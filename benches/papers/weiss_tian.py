"""Weiss and Tian's curves, optima and progressive sampling."""

from pathlib import Path

import numpy as np
from publishing import print_table, save_figure

import dataworth as dw
from dataworth import analyses

SAMPLE = "covertype-50k-sample"
# An increment of 1 takes every recorded size in turn, the five small ones too.
SCHEDULES = {
    "uniform": dw.Uniform(increment=1),
    "geometric": dw.Geometric(),
    "straw man": dw.StrawMan(),
}
FILTERED = dw.Uniform(increment=1, t_test=0.9)
COST_RATIOS = (1, 10, 50, 100, 500, 1_000, 5_000, 10_000, 50_000, 100_000, 1_000_000)


def report(curves: dict[str, dw.Curve], output: Path) -> None:
    rules = list(SCHEDULES.values())
    compared = {table: dw.compare(c, schedules=rules, cost_ratios=COST_RATIOS) for table, c in curves.items()}
    print_table(
        "Progressive sampling: excess over the optimal cost, median and highest over the cost ratios",
        ["table", *SCHEDULES, "uniform with the t-test"],
        [[table, *map(_spread, each.excess), _filtered(curves[table])] for table, each in compared.items()],
    )
    progressive = np.array([each.excess[:2] for each in compared.values()])
    bands = np.histogram(progressive, [0, 0.1, 2, np.inf])[0]
    print_table(
        "Uniform and geometric replays, by excess", ["under 10%", "10% to 200%", "more"], [[*map(str, bands)]]
    )
    findings = zip(
        _cpu_time(curves).summary,
        analyses.size_by_cost_ratio(curves).summary,
        analyses.derived_optimum(curves).summary,
        strict=True,
    )
    print_table(
        "Run time, optima, and their equation 6",
        [
            "table",
            "CPU exponent",
            "all is bought from ratio",
            "fitted accuracy",
            "derived optimum's mean excess",
        ],
        [_findings(*each) for each in findings],
    )
    repeated = {table: curve for table, curve in curves.items() if _is_repeated(curve)}
    print_table(
        "Steps at which the curve rises",
        ["table", "steps", "by runs averaged", "after the t-test filter"],
        [_rises(table, curve) for table, curve in repeated.items()],
    )
    _save_figures(curves, repeated, compared, output)


def _cpu_time(curves: dict[str, dw.Curve]) -> dw.Analysis:
    """Without the tiny fits, whose time is mostly overhead."""
    return analyses.cpu_time({table: curve.select(curve.n >= 500) for table, curve in curves.items()})


def _spread(excess: np.ndarray) -> str:
    return f"{np.median(excess):,.0%}, {excess.max():,.0%}"


def _is_repeated(curve: dw.Curve) -> bool:
    return len(curve) >= 2 * curve.sizes.size


def _filtered(curve: dw.Curve) -> str:
    if not _is_repeated(curve):
        return "one run"
    return _spread(dw.compare(curve, schedules=[FILTERED], cost_ratios=COST_RATIOS).excess)


def _findings(cpu: dict, sizes: dict, derived: dict) -> list[str]:
    whole = sizes["buys_all_from"]
    return [
        cpu["curve"],
        f"{cpu['exponent']:.2f}",
        "never" if whole is None else f"{whole:,.0f}",
        f"{1 - derived['a']:.2f} + {-derived['b']:.2f} x/(x + {derived['c']:,.0f})",
        f"{derived['mean_excess']:.1%}",
    ]


def _rises(table: str, curve: dw.Curve) -> list[str]:
    by_runs = ", ".join(
        f"{row['rises']} with {row['runs']}" for row in analyses.effect_of_runs(curve).summary
    )
    [test] = analyses.t_test(curve).summary
    return [table, str(test["sizes"] - 1), by_runs, f"{test['rises_kept']} of {test['kept'] - 1}"]


def _save_figures(curves: dict, repeated: dict, compared: dict, output: Path) -> None:
    every = (analyses.learning_curves, _cpu_time, analyses.size_by_cost_ratio)
    sample, ratios = curves[SAMPLE], [100, 1_000, 5_000, 20_000]
    of_sample = [
        analyses.utility(sample, cost_ratios=ratios),
        analyses.normalised_utility(sample, cost_ratios=ratios),
        analyses.normalised_utility(sample, cost_ratios=10_000, cpu_factors=[0, 2_000, 10_000, 100_000]),
        analyses.size_by_cpu_factor(sample, cost_ratios=ratios),
        analyses.projection(sample, family="general-weiss-tian", points=sample.sizes.size),
        analyses.derived_optimum(sample),
    ]
    figures = {
        "curves": {
            number: analyse(curves).plot
            for number, analyse in zip(["Figures 1-3", "Figure 9", "Figure 8"], every, strict=True)
        },
        "covertype": dict(
            zip(
                map("Figure {}".format, [6, 7, 10, 11, 13, 14]),
                (each.plot for each in of_sample),
                strict=True,
            )
        ),
        "runs": {table: analyses.effect_of_runs(curve).plot for table, curve in repeated.items()},
        "t-test": {table: analyses.t_test(curve).plot for table, curve in repeated.items()},
        "schedules": {table: each.plot for table, each in compared.items()},
    }
    for name, panels in figures.items():
        save_figure(output / f"weiss-tian-{name}.png", panels)
