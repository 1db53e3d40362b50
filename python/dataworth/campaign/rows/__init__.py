"""The labelled rows of a campaign: storing them, and checking new ones."""
