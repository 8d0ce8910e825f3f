"""Methods from multi-omics."""

from imcbench import Method
from imcbench_plugins.methods.records.memory import needs

RECORDS = [
    Method(
        name="nemo",
        display_name="NEMO",
        target="imcbench_plugins.methods.nemo:NEMO",
        summary="neighbour graphs, averaged over the views that two samples share",
        citation="Rappoport & Shamir, Bioinformatics 2019",
        year=2019,
        gaps="views",
        search={"samples_per_neighbour": [6, "K", "2K", "4K"]},
        memory=needs(4, per_sample=2_000, per_pair=48),
        cost=1,
    ),
    Method(
        name="mofa",
        display_name="MOFA+",
        target="imcbench_plugins.methods.mofa:MOFA",
        summary="sparse Bayesian factors from the mofapy2 package, then k-means",
        citation="Argelaguet et al., Genome Biology 2020",
        year=2020,
        presets={"fast": {"max_iter": 20}},
        requires=["mofapy2"],
        search={"n_factors": [5, 10, 15, 25]},
        memory=needs(10, per_sample=2_000, per_feature=5_000),
        cost=3,
        tuned_on=["cub", "noisy-digits"],  # the rounds of preset `fast`
    ),
]
