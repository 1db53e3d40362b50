"""Faults in the data that make a measured curve misleading."""
