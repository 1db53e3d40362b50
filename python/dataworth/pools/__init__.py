"""Choosing which rows of an unlabelled pool to label, and forecasting the gain."""
