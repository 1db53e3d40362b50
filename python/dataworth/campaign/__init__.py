"""Buying in rounds: the ledger, and replaying and comparing schedules."""
