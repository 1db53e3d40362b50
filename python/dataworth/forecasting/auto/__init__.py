"""The automatic forecast: a curve's profile goes through the prior, and comes out as bands."""
