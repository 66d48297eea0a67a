"""Distances between rows, under every metric."""
