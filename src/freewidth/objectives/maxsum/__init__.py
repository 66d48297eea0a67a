"""Max-sum: bound the value by tangents to a concave function that lies above it."""
