"""The best selection and bound for each level, under any objective. No I/O and no labels."""
