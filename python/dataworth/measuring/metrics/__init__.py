"""The losses that score a fit."""
