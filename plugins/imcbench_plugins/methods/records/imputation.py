"""Methods that fill the gaps and run k-means."""

from imcbench import Method

RECORDS = [
    Method(
        name="mean-kmeans",
        target="imcbench_plugins.methods.mean_kmeans:MeanKMeans",
        summary="column means in the gaps, then k-means",
        cost=0.3,
    ),
]
