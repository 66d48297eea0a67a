"""Files and frames in, a checked and frozen Pool out."""
