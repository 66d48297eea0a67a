"""What a result shows beside its levels. None of it bears on a verdict."""
