"""A line for every row of the pool: whether it was chosen, why, and who is next."""
