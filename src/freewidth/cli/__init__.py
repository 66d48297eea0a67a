"""The command line. Until a command runs, it needs only click and the standard library."""

from freewidth.cli.commands import main

__all__ = ["main"]
