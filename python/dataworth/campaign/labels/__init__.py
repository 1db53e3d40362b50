"""Who labelled the rows in hand, how far to trust that, and putting wrong labels right."""
