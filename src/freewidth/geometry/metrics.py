"""Every metric, one line each. Loads without NumPy."""

METRICS = (
    "auto",
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "cosine",
    "jaccard",
    "tanimoto",
    "hamming",
    "gower",
    "haversine",
    "precomputed",
)
METRICS_WITH_UNITS = ("euclidean", "sqeuclidean", "manhattan")
