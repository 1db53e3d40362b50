"""Last's table of projected functions, and his comparison of schedules."""

from pathlib import Path

import numpy as np
from publishing import print_table, save_figure

import dataworth as dw

# His slide 19: the points used, the function selected, its correlation, and its a and b.
PUBLISHED = {
    "adult": (14, "exponential", -0.447, 0.243, 0.9999),
    "breast-cancer-wisconsin": (3, "weiss-tian", -0.982, 0.534, -0.449),
    "census-income": (6, "exponential", -0.654, 0.062, 0.999999),
    "kr-vs-kp": (3, "log", -0.999, 0.624, -0.097),
    "german": (3, "weiss-tian", -0.992, 0.574, -0.270),
    "hypothyroid": (4, "exponential", -0.765, 0.159, 0.998),
    "mushroom": (4, "power", -0.381, 0.484, -0.105),
    "soybean-large": (3, "exponential", -0.775, 0.953, 0.988),
    "vehicle": (3, "exponential", -0.893, 0.769, 0.988),
}
EQUATIONS = {
    "log": lambda n, a, b: a + b * np.log(n),
    "weiss-tian": lambda n, a, b: a + b * n / (n + 1),
    "power": lambda n, a, b: a * n**b,
    "exponential": lambda n, a, b: a * b**n,
}
SCHEDULES = {
    "uniform": dw.Uniform(increment=0.01),
    "geometric": dw.Geometric(first=0.01),
    "straw man": dw.StrawMan(),
    "projective": dw.Projective(),
}
COST_RATIOS = (1, 10, 50, 100, 500, 1_000, 5_000, 10_000, 50_000)
PER_MILLISECOND = 1_000
RESAMPLES = 200


def report(curves: dict[str, dw.Curve], output: Path) -> None:
    print_table(
        "Last's projected functions",
        ["table", "his points, function, r", "ours", "his function in resamples", "his error at 2%", "ours"],
        [_projected(table, curve) for table, curve in curves.items()],
    )
    rules = list(SCHEDULES.values())
    compared = {
        table: dw.compare(curve, schedules=rules, cost_ratios=COST_RATIOS, cpu_factors=[0, PER_MILLISECOND])
        for table, curve in curves.items()
    }
    excess = np.array([each.excess for each in compared.values()])
    for place, title in enumerate(["CPU time free", "CPU time at 1 a millisecond"]):
        print_table(
            f"Last's schedules, {title}: mean excess over the optimal cost",
            ["cost ratio", *SCHEDULES, "projective is cheapest on"],
            [_by_ratio(ratio, excess[:, :, row, place]) for row, ratio in enumerate(COST_RATIOS)],
        )
    analyses = {
        "projections": dw.analyses.projection,
        "paths": lambda curve: dw.analyses.schedule_paths(curve, schedules=[*rules, "optimal"]),
    }
    for name, analyse in analyses.items():
        save_figure(output / f"last-{name}.png", {table: analyse(c).plot for table, c in curves.items()})
    save_figure(output / "last-schedules.png", {table: each.plot for table, each in compared.items()})


def _projected(table: str, curve: dw.Curve) -> list[str]:
    points, family, r, a, b = PUBLISHED[table]
    [ours] = dw.analyses.projection(curve).summary
    resampled = dw.analyses.projection(_resamples(curve)).summary
    return [
        table,
        f"{points}, {family}, {r:.3f}",
        f"{ours['points']}, {ours['family']}, {ours['r']:.3f}",
        f"{np.mean([each['family'] == family for each in resampled]):.0%}",
        f"{EQUATIONS[family](curve.sizes[1], a, b):.1%}",
        f"{curve.mean_error[1]:.1%}",
    ]


def _resamples(curve: dw.Curve) -> list[dw.Curve]:
    """The curve as other draws of ten partitions might have given it: a bootstrap of its runs."""
    sizes = [size for size in curve.sizes[:20] if np.count_nonzero(curve.n == size) == 10]
    fits = np.array([np.flatnonzero(curve.n == size) for size in sizes])
    draws = np.random.default_rng(0).integers(10, size=(RESAMPLES, 10))
    return [curve.select(fits[:, runs].ravel()) for runs in draws]


def _by_ratio(ratio: int, excess: np.ndarray) -> list[str]:
    """`excess` has a row for each table and a column for each schedule, projective last."""
    means = excess.mean(axis=0)
    cells = [f"**{mean:,.1%}**" if mean == means.min() else f"{mean:,.1%}" for mean in means]
    wins = np.count_nonzero(excess[:, -1] <= excess.min(axis=1))
    return [f"{ratio:,}", *cells, f"{wins} of {len(excess)}"]
