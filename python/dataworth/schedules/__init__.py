"""The rules for what to order next."""
