"""Results as text, plots and a page."""
