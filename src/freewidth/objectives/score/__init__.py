"""Scores alone: each quota is solved outright."""
