"""Curve families, their fits, and the automatic forecast."""
