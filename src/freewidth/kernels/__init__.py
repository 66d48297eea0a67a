"""What compiled code stands on: compilation, bit sets, random numbers and threads."""
