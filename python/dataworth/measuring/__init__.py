"""Measuring learning curves. `measure.py` runs the steps in order, and each subpackage does one step."""
