"""One module for each suite; its `run(session)` prints its tables."""
