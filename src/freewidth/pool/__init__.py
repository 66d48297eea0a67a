"""A table in, a checked and frozen Pool out: roles, features, groups and scaling."""
