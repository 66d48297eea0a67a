"""Recheck a result with plain code that shares nothing with the search."""
