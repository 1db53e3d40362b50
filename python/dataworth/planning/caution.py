"""How cautiously the default schedule buys in rounds, with a price on errors and with a goal."""

# Waiting for an order and measuring again are never free. Without an overhead for each order, the best plan
# would be endless tiny orders. With a price on errors, it is this share of the total cost still to come.
OVERHEAD_OF_TOTAL_COST = 0.004
# A goal has no total cost, so there an order costs at least this share of the examples then owned.
OVERHEAD_OF_OWNED = 0.2

# Where the forecast is a guess, or a goal is in doubt, one order multiplies the data by at most this.
LONGEST_PROBE = 4
# Otherwise, with a price on errors, by at most this.
LONGEST_STEP = 5.5
