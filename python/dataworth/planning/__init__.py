"""From a forecast and prices to a plan: the total cost, its minimum, and the risk."""
