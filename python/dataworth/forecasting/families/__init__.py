"""Curve families: their formulas, their fits, and the forecast of a fitted one."""
