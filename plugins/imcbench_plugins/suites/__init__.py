"""The built-in suites."""

import imcbench
from imcbench import Suite
from imcbench_plugins.suites.entries import ENTRIES

QUICK = Suite(
    name="quick",
    summary="two embedded datasets; needs no download",
    datasets=["noisy-digits", "breast-cancer"],
    methods=["all"],
    masking="view",
    rates=[0, 0.5],
    default=True,
)

PAPER = Suite(
    name="paper",
    summary="Table 1 of the COMPLETER paper, with published configurations",
    datasets=["scene-15", "landuse-21", "noisy-mnist", "caltech101-20"],
    masking="view",
    rates=[0.5, 0],
    preset="paper",
    precision="float32",
    dataset_params={
        "scene-15": {"completer": {"scaling": "none"}},
        "landuse-21": {"completer": {"scaling": "none", "latent_size": 64}},
        "noisy-mnist": {"completer": {"scaling": "none", "latent_size": 64}},
    },
)

CATALOGUE = Suite(
    name="catalogue",
    summary="every method on the real datasets of up to 5,000 samples",
    datasets=[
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
        "nutrimouse",
        "prokaryotic",
        "scene-15",
        "wine",
    ],
    rates=[0, 0.5, 0.9],
    precision="float32",
)


@imcbench.hookimpl
def imcbench_suites() -> list[Suite]:
    return [QUICK, PAPER, CATALOGUE, ENTRIES]
