"""The constants that set how cautiously the default schedule buys in rounds."""

# Waiting for an order and measuring again are never free. Without an overhead for each order, the best plan
# would be endless tiny orders. If errors have a price, the overhead is this share of the remaining cost.
OVERHEAD_OF_TOTAL_COST = 0.004
# With a goal, an order's fee and overhead are at least this share of the value of the examples then owned.
OVERHEAD_OF_OWNED = 0.2

# If the forecast is unreliable, or a goal is doubtful, one order multiplies the data by at most this.
LONGEST_PROBE = 4
# The same limit for any other plan that minimises the total cost.
LONGEST_STEP = 5.5
