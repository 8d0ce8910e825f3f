"""Methods that work on kernels or neighbour graphs."""

from collections.abc import Sequence

from imcbench import Method
from imcbench_plugins.methods.records.memory import needs


def _kernels_memory(n_samples: int, dims: Sequence[int]) -> float:
    return needs(5, per_sample=2_000, per_pair=4 * len(dims))(n_samples, dims)


def _diffusion_memory(n_samples: int, dims: Sequence[int]) -> float:
    learnt = min(n_samples, 100_000)  # the default of `max_samples`
    per_learnt = 8 * sum(dims) + 24 * max(dims) + 2_000 * len(dims) + 4_500
    return learnt * per_learnt + n_samples * (8 * sum(dims) + 500)


RECORDS = [
    Method(
        name="kcca-diffusion",
        display_name="KCCA-diffusion",
        target="imcbench_plugins.methods.kcca_diffusion.estimator:KCCADiffusion",
        summary="kernel CCA across the views, smoothed over the neighbours that they agree on",
        citation="this project's own method",
        search={
            "balance": [0.3, 0.6, 0.9],
            "n_neighbours": [8, 12, 20],
            "sharpness": [1.0, 2.0, 4.0],
            "steps": [4, 8, 16],
        },
        caveats="It is imcbench's own, and was also designed on the datasets of the tuning.",
        memory=_diffusion_memory,
        cost=1.5,
        tuned_on=[
            "100leaves",
            "3sources",
            "bbcsport",
            "bdgp",
            "bmmc-cite",
            "breast-cancer",
            "buaa",
            "caltech101-20-3v",
            "ccv",
            "citeseer",
            "cora",
            "cub",
            "gtzan",
            "handwritten",
            "landuse-21",
            "mnist-usps",
            "movies",
            "msrc-v1",
            "ngs",
            "noisy-digits",
            "noisy-mnist",
            "nutrimouse",
            "patch-seq",
            "pie",
            "prokaryotic",
            "protein-fold",
            "rosmap",
            "scene-15",
            "sensit-300",
            "simulated",
            "simulated-close",
            "snare-seq",
            "still-db",
            "tcga-kipan",
            "wine",
            "wine-120",
        ],
        default=True,
    ),
    Method(
        name="eerimvc",
        display_name="EE-R-IMVC",
        target="imcbench_plugins.methods.eerimvc:EERIMVC",
        summary="each view's kernel partition, completed and fused into one",
        citation="Liu, Li, Tang, Xia, Xiong, Liu, Kloft & Zhu, TPAMI 2021",
        year=2021,
        presets={"fast": {"starts": 10}},
        gaps="views",
        search={"prior_weight": [2.0**power for power in range(-15, 16, 3)]},
        memory=_kernels_memory,
        cost=1,
    ),
    Method(
        name="pic",
        display_name="PIC",
        target="imcbench_plugins.methods.pic:PIC",
        summary="neighbour graphs, completed from each other and clustered spectrally",
        citation="Wang, Zong, Liu, Yang & Zhou, IJCAI 2019",
        year=2019,
        gaps="views",
        search={"n_neighbors": [5, 10, 15, 20, 30], "smoothness": [0.01, 0.1, 1.0]},
        memory=needs(4, per_sample=5_000),
        cost=0.8,
    ),
    Method(
        name="bmvc",
        display_name="BMVC",
        target="imcbench_plugins.methods.bmvc:BMVC",
        summary="binary codes of anchor similarities, clustered around binary centres",
        citation="Zhang, Liu, Shen, Shen & Shao, TPAMI 2019",
        year=2019,
        presets={"paper": {"fill_views": True}},
        gaps="views",
        search={
            "n_bits": [64, 128, 256],
            "exponent": [2.0, 5.0, 10.0],
            "ridge": [3e-4, 3e-3, 0.03],
            "variance_weight": [1e-3, 0.01, 0.1],
        },
        memory=needs(5, per_sample=20_000),
        cost=0.8,
        tuned_on=["cub", "handwritten", "landuse-21"],
    ),
    Method(
        name="one-view",
        display_name="One view",
        target="imcbench_plugins.methods.one_view:OneView",
        summary="spectral clustering of the fullest view; other samples follow their neighbours",
        search={"n_neighbours": [5, 8, 10, 15, 20, 30, 40, 60]},
        memory=needs(5, per_sample=2_000),
        cost=0.5,
        floor=True,
    ),
]
