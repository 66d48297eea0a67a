"""A score blended with distance: max-sum with a gain for each row."""
