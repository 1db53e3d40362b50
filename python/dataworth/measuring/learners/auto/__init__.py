"""The learner `auto`: the candidates for a table, and the race among them."""
