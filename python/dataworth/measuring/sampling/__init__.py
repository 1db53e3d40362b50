"""Which rows train each fit, and which score it."""
