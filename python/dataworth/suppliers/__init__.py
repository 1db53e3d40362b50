"""Comparing suppliers of labels by their votes, the quality of their labels and their prices."""
