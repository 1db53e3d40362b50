"""Keeping finished fits, so that a later measurement can reuse them."""
