"""Trains a prior on recorded learning curves. `import dataworth` does not load this package."""
