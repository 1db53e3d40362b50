"""Learners, splits, metrics, and running the fits."""
