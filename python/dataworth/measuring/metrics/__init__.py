"""Metrics: the built-in losses, scikit-learn's scorers, and costs of mistakes."""
