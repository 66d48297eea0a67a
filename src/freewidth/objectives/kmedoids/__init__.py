"""k-medoids (the p-median problem) under a quota."""
