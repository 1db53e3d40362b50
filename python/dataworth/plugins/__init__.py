"""Hook specifications, discovery, and the entries of the built-ins."""
