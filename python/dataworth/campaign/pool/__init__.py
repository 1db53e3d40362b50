"""A campaign's pool: keeping its rows, choosing among them, and taking in their labels."""
