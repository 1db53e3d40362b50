"""The analyses of Weiss and Tian (2008) and of Last (2009), for any measured curve.

Each function takes a `Curve`, a list of curves or a dict of named curves, and returns an `Analysis`. Prices
are relative, as in the papers. One example costs 1, the cost ratio is the price of one error, and the CPU
factor is the price of one CPU second.
"""

from dataworth.analyses.measured import cpu_time, effect_of_runs, learning_curves, t_test
from dataworth.analyses.priced import normalised_utility, size_by_cost_ratio, size_by_cpu_factor, utility
from dataworth.analyses.projected import derived_optimum, projection
from dataworth.analyses.replayed import schedule_paths

__all__ = [
    "cpu_time",
    "derived_optimum",
    "effect_of_runs",
    "learning_curves",
    "normalised_utility",
    "projection",
    "schedule_paths",
    "size_by_cost_ratio",
    "size_by_cpu_factor",
    "t_test",
    "utility",
]
