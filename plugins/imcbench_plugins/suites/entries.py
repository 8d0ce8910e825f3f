"""Single missing entries, as in surveys and medical records."""

from imcbench import Suite

ENTRIES = Suite(
    name="entries",
    summary="single values hidden at rates 0 to 0.9; the non-neural methods; needs no download",
    datasets=["simulated", "simulated-close", "wine", "wine-120", "breast-cancer"],
    methods=[
        "mean-kmeans",
        "knn-kmeans",
        "iterative-kmeans",
        "k-pod",
        "fusion-penalty",
        "fusion-all-pairs",
        "kcca-diffusion",
    ],
    masking="entry",
    preset="fast",  # the PCA step of most tuned settings would fill these gaps with means
    rates=[0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
)
