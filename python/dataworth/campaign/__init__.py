"""Buying in rounds, with a ledger."""
