"""All levels of a quota on one pool, and what may be said about them."""
