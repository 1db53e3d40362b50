"""Finding the cheapest size: in the core for a spline, and size by size for any other forecast."""
