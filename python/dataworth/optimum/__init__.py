"""Total cost and its minimum, for one price or many."""
