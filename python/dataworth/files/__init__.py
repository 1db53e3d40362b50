"""Reading tables; reading and writing curves."""
