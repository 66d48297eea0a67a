"""Bytes, files and frames in, a table or an array out."""
