"""`python -m freewidth`."""

from freewidth.cli import run

if __name__ == "__main__":
    run()
