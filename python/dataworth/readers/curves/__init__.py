"""Learning curves from files, and dataworth's own curve files."""
