"""Slow, plain NumPy twins of the core's default forecast and of its plan for a goal, one curve at a time."""
