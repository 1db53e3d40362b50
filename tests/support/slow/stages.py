"""The expected cost of reaching a goal in stages."""

import numpy as np


def cost_after(ladder, rounds):
    """What is still to be spent, on average, once one measures at each size."""
    to_come, met = np.full(ladder.futures.shape, np.inf), ladder.futures <= ladder.goal.error
    for _ in range(rounds or 1):
        # With no limit on rounds, a size builds on the larger ones of this same pass.
        later, to_come = to_come, to_come.copy() if rounds else to_come
        for place in reversed(range(ladder.sizes.size)):
            readings, prices = _chances_of_readings(ladder, place), ladder.bills[place] + ladder.overhead
            prices[place] = 0
            weights, most = (readings / readings.sum(axis=0)).T, prices[np.isfinite(prices)][-1]
            hopeless = weights @ ladder.possible < min(ladder.goal.confidence, 0.25)
            sure = np.where(weights @ met >= ladder.goal.confidence, prices, np.inf).min(axis=1)
            last = np.where(hopeless, 0, np.where(np.isfinite(sure), sure, most))
            paid = np.where(hopeless, ladder.possible[:, None] * most, last)
            onward = (ladder.sizes > 1.2 * ladder.sizes[place]) & np.isfinite(prices + later[0])
            if onward.any():
                outcomes = prices[onward] + later[:, onward]
                expected = weights @ outcomes
                paid = np.where(expected.min(axis=1) < last, outcomes[:, expected.argmin(axis=1)], paid)
            to_come[:, place] = (readings * paid).sum(axis=1)
    return to_come.mean(axis=0)


def _chances_of_readings(ladder, place):
    """For each future (rows), the chance that a measurement at that size falls in each band."""
    losses, noise = ladder.futures[:, place], ladder.noise[place]
    near_goal = ladder.goal.error + noise * np.array([-3, -2, -1.5, -1, -0.5, 0, 1])
    edges = np.sort(np.append(np.quantile(losses, np.arange(1, 12) / 12), near_goal))
    below = 0.5 + 0.5 * np.tanh((edges - losses[:, None]) / (2 * noise * np.sqrt(3) / np.pi))
    return np.diff(below, axis=1, prepend=0, append=1) + 1e-12
