"""k-centre: the largest distance from a row to its nearest pick."""
