"""Decisions based on many plans: one budget over many projects, and one order under uncertain prices."""
