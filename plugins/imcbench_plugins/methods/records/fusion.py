"""The two solvers of fusion-penalty clustering."""

from collections.abc import Sequence

from imcbench import Method

_PACKAGE = "imcbench_plugins.methods.fusion"
_CITATION = "Poddar & Jacob, Clustering of Data with Missing Entries, ICASSP 2018"
_PRESETS = {"fast": {"n_rounds": 3}, "paper": {"n_rounds": 10}}
_TUNED_ON = [
    "breast-cancer",
    "landuse-21",
    "noisy-digits",
    "scene-15",
    "simulated",
    "simulated-close",
    "wine",
    "wine-120",
]


def _linear_memory(n_samples: int, dims: Sequence[int]) -> float:
    return n_samples * (40 * sum(dims) + 3_000)


def _all_pairs_memory(n_samples: int, dims: Sequence[int]) -> float:
    # Past its limit the method refuses by itself, and names the other solver.
    return 0 if n_samples > 10_000 else 24 * n_samples**2 + 2 * _linear_memory(n_samples, dims)


RECORDS = [
    Method(
        name="fusion-penalty",
        display_name="Fusion penalty",
        target=f"{_PACKAGE}.neighbour_graph:FusionPenalty",
        summary="one centre per sample, fused along a neighbour graph",
        citation=_CITATION,
        year=2018,
        presets=_PRESETS,
        search={
            "penalty": ["h1", "lp"],
            "strength": [0.25, 0.5, 1.0, 2.0, 4.0],
            "bandwidth": [0.5, 1.0, 2.0],
            "n_neighbors": [None, 10, 30],
        },
        memory=_linear_memory,
        cost=1.5,
        tuned_on=_TUNED_ON,
    ),
    Method(
        name="fusion-all-pairs",
        display_name="Fusion penalty, all pairs",
        target=f"{_PACKAGE}.all_pairs:FusionAllPairs",
        summary="one centre per sample, fused over all pairs",
        citation=_CITATION,
        year=2018,
        presets=_PRESETS,
        search={
            "penalty": ["h1", "lp"],
            "strength": [0.25, 0.5, 1.0, 2.0, 4.0],
            "bandwidth": [0.5, 1.0, 2.0],
        },
        memory=_all_pairs_memory,
        cost=8,
        tuned_on=_TUNED_ON,
    ),
]
