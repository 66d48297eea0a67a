"""Quotas as count ranges on sets of rows: making them, and what they allow."""
