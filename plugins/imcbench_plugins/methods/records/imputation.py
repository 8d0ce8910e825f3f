"""Methods that fill the gaps and run k-means."""

from imcbench import Method
from imcbench_plugins.methods.records.memory import needs
from imcbench_plugins.methods.shared.limits import too_wide_to_regress

RECORDS = [
    Method(
        name="mean-kmeans",
        display_name="Mean + k-means",
        target="imcbench_plugins.methods.mean_kmeans:MeanKMeans",
        summary="column means in the gaps, then k-means",
        search={},
        memory=needs(4),
        cost=0.3,
    ),
    Method(
        name="knn-kmeans",
        display_name="kNN + k-means",
        target="imcbench_plugins.methods.knn_kmeans:KNNKMeans",
        summary="the nearest samples' values in the gaps, then k-means",
        citation="Troyanskaya et al., Missing Value Estimation Methods for DNA Microarrays, 2001",
        year=2001,
        search={"n_neighbors": [1, 2, 3, 5, 10, 15, 25, 50]},
        memory=lambda n_samples, dims: needs(8)(n_samples, dims) + 2**28,
        cost=4,
    ),
    Method(
        name="iterative-kmeans",
        display_name="MICE + k-means",
        target="imcbench_plugins.methods.iterative_kmeans:IterativeKMeans",
        summary="chained regressions fill the gaps, then k-means",
        citation="van Buuren & Groothuis-Oudshoorn, Journal of Statistical Software 2011",
        year=2011,
        presets={"fast": {"max_iter": 5, "n_nearest_features": 30}},
        search={"n_nearest_features": [10, 30, 100]},
        memory=needs(8),
        hopeless=too_wide_to_regress,
        cost=5,
    ),
    Method(
        name="k-pod",
        display_name="k-POD",
        target="imcbench_plugins.methods.k_pod:KPOD",
        summary="k-means over the observed entries",
        citation="Chi, Chi & Baraniuk, k-POD, The American Statistician 2016",
        year=2016,
        presets={"paper": {"reassign": False}},
        caveats="It was changed after the arena's freeze, so that it leaves no cluster empty.",
        search={},
        memory=needs(7),
        cost=1,
        tuned_on=["cub", "handwritten", "ngs"],  # its departure from the paper
    ),
]
