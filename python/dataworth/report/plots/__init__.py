"""Every plot takes matplotlib axes, or None for new ones, and returns them."""
