"""Forecasts of a learning curve, by the prior or by a curve family, and the warnings about them."""
