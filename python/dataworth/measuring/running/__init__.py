"""Running the fits, on this machine or on a cluster."""
