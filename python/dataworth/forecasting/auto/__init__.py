"""The automatic forecast: the prior's networks turn the features of a curve into quantiles of its loss."""
