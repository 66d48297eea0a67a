"""Many curves at once: one for each value of a column, or for each subsample of one pool."""
