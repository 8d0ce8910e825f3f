"""Single missing entries, as in surveys and medical records."""

from imcbench import Suite

_DATASETS = ["simulated", "simulated-close", "wine", "wine-120", "breast-cancer"]
_METHODS = [
    "mean-kmeans",
    "knn-kmeans",
    "iterative-kmeans",
    "k-pod",
    "fusion-penalty",
    "fusion-all-pairs",
    "kcca-diffusion",
]
# A tuned PCA step would fill the gaps with means, before any method saw them.
_WITHOUT_PCA = {name: {"front": "none"} for name in _METHODS}

ENTRIES = Suite(
    name="entries",
    summary="single values hidden at rates 0 to 0.9; the non-neural methods; needs no download",
    datasets=_DATASETS,
    methods=_METHODS,
    masking="entry",
    rates=[0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
    preset="tuned",
    dataset_params=dict.fromkeys(_DATASETS, _WITHOUT_PCA),
)
