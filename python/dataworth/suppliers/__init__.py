"""Comparing suppliers of labels: their votes, what those teach, and their prices."""
