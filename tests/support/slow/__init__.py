"""Slow, plain NumPy twins of the core's default forecast and of its way to a goal, one curve at a time."""
