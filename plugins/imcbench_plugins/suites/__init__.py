"""The built-in suites."""

import imcbench
from imcbench import Suite
from imcbench_plugins.suites.arena import ARENA
from imcbench_plugins.suites.dev import DEV
from imcbench_plugins.suites.entries import ENTRIES
from imcbench_plugins.suites.nuisance import NUISANCE
from imcbench_plugins.suites.published import PUBLISHED

QUICK = Suite(
    name="quick",
    summary="two embedded datasets of two views, which every method takes; needs no download",
    datasets=["noisy-digits", "wine"],
    methods=["all"],
    masking="view",
    rates=[0, 0.5],
    dataset_rates={"noisy-digits": [0.5]},  # rate 0 would make the run half as long again
    runs=PUBLISHED / "quick",
    default=True,
)

STANDARD = Suite(
    name="standard",
    summary="eleven real datasets at rates 0 to 0.7: the table for a paper",
    datasets=[
        "scene-15",
        "landuse-21",
        "cub",
        "bbcsport",
        "handwritten",
        "100leaves",
        "msrc-v1",
        "caltech101-20-3v",
        "ngs",
        "prokaryotic",
        "mnist-usps",
    ],
    rates=[0, 0.3, 0.5, 0.7],
    precision="float32",
    timeout=180,
    runs=PUBLISHED / "standard",
)

RATES = Suite(
    name="rates",
    summary="LandUse-21 at rates 0 to 0.9",
    datasets=["landuse-21"],
    rates=[tenths / 10 for tenths in range(10)],
    precision="float32",
    timeout=180,
    runs=PUBLISHED / "rates",
)

ROBUST = Suite(
    name="robust",
    summary="six two-view datasets under five kinds of damage at rate 0.5, and under none",
    datasets=["scene-15", "landuse-21", "cub", "bbcsport", "bdgp", "snare-seq"],
    masking=["view", "unbalanced", "mar", "wrong-pairs", "noisy"],
    rates=[0, 0.5],
    precision="float32",
    timeout=180,
    runs=PUBLISHED / "robust",
)

UNKNOWN_K = Suite(
    name="unknown-k",
    summary="fourteen datasets at rate 0.5, with the number of clusters withheld",
    datasets=[*(STANDARD.datasets or ()), "breast-cancer", "wine", "3sources"],
    rates=[0.5],
    metrics=["ami", "ari"],
    clusters="auto",
    precision="float32",
    timeout=180,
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
    return [
        QUICK,
        DEV,
        ARENA,
        STANDARD,
        RATES,
        ROBUST,
        PAPER,
        CATALOGUE,
        ENTRIES,
        NUISANCE,
        UNKNOWN_K,
    ]
