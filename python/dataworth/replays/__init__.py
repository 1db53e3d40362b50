"""Schedules run against a recorded curve."""
