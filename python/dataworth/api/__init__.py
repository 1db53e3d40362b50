"""The public functions, and the one place where names become objects."""
