"""The rows to measure on: features, labels and their checks."""
