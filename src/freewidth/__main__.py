"""`python -m freewidth`."""

from freewidth.cli import main

if __name__ == "__main__":
    main(prog_name="freewidth")
