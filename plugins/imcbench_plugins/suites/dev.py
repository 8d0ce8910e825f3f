"""The suite on which methods are tuned."""

from itertools import cycle

from imcbench import Suite

# With word counts (bbcsport, ngs), many classes (100leaves, pie) and many views (handwritten,
# protein-fold), each at two rates.
_FIRST_ROUND = ["scene-15", "bbcsport", "handwritten", "ngs", "100leaves", "cub", "pie"]
_FIRST_ROUND += ["protein-fold", "tcga-kipan"]
_SECOND_ROUND = ["landuse-21", "msrc-v1", "caltech101-20-3v", "prokaryotic", "bdgp", "buaa"]
_SECOND_ROUND += ["still-db", "cora", "citeseer", "movies", "ccv", "sensit-300", "gtzan", "rosmap"]
_SECOND_ROUND += ["snare-seq", "bmmc-cite", "patch-seq", "mnist-usps"]
_DATASETS = [*_FIRST_ROUND, *_SECOND_ROUND]

DEV = Suite(
    name="dev",
    summary="27 datasets, cut to four views and 1,000 samples: for tuning",
    datasets=_DATASETS,
    first_round=_FIRST_ROUND,
    rates=[0.5],
    dataset_rates=dict(zip(_DATASETS, cycle([[0], [0.5], [0.8]]))),
    seeds=[100],
    precision="float32",
    cpu_limit=180,
    params={name: {"max_views": 4, "max_samples": 1000} for name in _DATASETS},
    for_tuning=True,
)
