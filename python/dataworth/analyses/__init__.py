"""The analyses of Weiss and Tian (2008) and of Last (2009), on any measured curve.

Each takes a Curve, a list of them, or a dict that names them, and gives an `Analysis`. As in the papers, an
example costs 1, a cost ratio is the price of an error, and a CPU factor is the price of a CPU second.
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
