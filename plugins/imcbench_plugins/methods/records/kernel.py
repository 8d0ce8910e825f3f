"""This project's own method."""

from collections.abc import Sequence

from imcbench import Method


def _memory(n_samples: int, dims: Sequence[int]) -> float:
    return n_samples * (16 * sum(dims) + 24 * max(dims) + 2_000 * len(dims) + 5_000)


RECORDS = [
    Method(
        name="kcca-diffusion",
        target="imcbench_plugins.methods.kcca_diffusion.estimator:KCCADiffusion",
        summary="kernel CCA across the views, smoothed over the neighbours that they agree on",
        citation="this project's own method",
        memory=_memory,
        cost=1.0,
        tuned_on=[
            "100leaves",
            "3sources",
            "bbcsport",
            "breast-cancer",
            "caltech101-20-3v",
            "cub",
            "handwritten",
            "landuse-21",
            "msrc-v1",
            "ngs",
            "noisy-digits",
            "noisy-mnist",
            "nutrimouse",
            "prokaryotic",
            "scene-15",
            "simulated",
            "simulated-close",
            "wine",
            "wine-120",
        ],
        default=True,
    )
]
