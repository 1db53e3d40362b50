"""Measuring learning curves. `measure.py` goes through the steps, and each subpackage does one of them."""
