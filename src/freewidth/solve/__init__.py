"""The best selection for one pool and one quota. No I/O and no labels."""
