"""The published study's measures on one pool, and its findings over many."""
