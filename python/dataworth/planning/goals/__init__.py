"""Reaching a given loss at the least cost, and proving it."""
