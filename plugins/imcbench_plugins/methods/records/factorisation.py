"""Methods that factorise the views into shared codes."""

from imcbench import Method
from imcbench_plugins.methods.records.memory import needs

RECORDS = [
    Method(
        name="pvc",
        display_name="PVC",
        target="imcbench_plugins.methods.pvc:PVC",
        summary="sparse non-negative codes that paired samples share",
        citation="Li, Jiang & Zhou, AAAI 2014",
        year=2014,
        presets={"fast": {"sweeps": 10}},
        min_views=2,
        max_views=2,
        gaps="views",
        search={"sparsity": [1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0]},
        memory=needs(5, per_sample=1_000),
        cost=1,
    ),
    Method(
        name="img",
        display_name="IMG",
        target="imcbench_plugins.methods.img:IMG",
        summary="shared codes with a graph learnt on them, clustered spectrally",
        citation="Zhao, Liu & Fu, IJCAI 2016",
        year=2016,
        presets={"fast": {"starts": 10}, "paper": {"scale_counts": False}},
        min_views=2,
        max_views=2,
        gaps="views",
        search={
            "ridge": [1e-3, 0.01, 0.1],
            "graph_weight": [0.01, 0.1, 1.0, 10.0],
            "spread_weight": [1.0, 10.0, 100.0, 1000.0],
        },
        memory=needs(5, per_sample=2_000, per_pair=8),
        cost=2,
        # The defaults are those of its authors' demo on buaa. The rest chose its scaling.
        tuned_on=["buaa", "bbcsport", "ngs", "cora", "citeseer", "bdgp", "movies"],
    ),
    Method(
        name="daimc",
        display_name="DAIMC",
        target="imcbench_plugins.methods.daimc:DAIMC",
        summary="semi-NMF with shared codes and bases aligned by regression",
        citation="Hu & Chen, IJCAI 2018",
        year=2018,
        presets={"fast": {"starts": 5}},
        gaps="views",
        search={"alignment": [0.1, 1.0, 10.0, 100.0], "sparsity": [0.01, 0.1, 1.0, 10.0]},
        memory=needs(5, per_sample=2_000),
        cost=1.5,
    ),
    Method(
        name="ueaf",
        display_name="UEAF",
        target="imcbench_plugins.methods.ueaf:UEAF",
        summary="shared codes, inferred missing views and a learnt graph",
        citation="Wen, Zhang, Xu, Zhang, Fei & Liu, AAAI 2019",
        year=2019,
        presets={
            "fast": {"max_iter": 15, "eigen_steps": 2, "starts": 10},
            "paper": {"learn_weights": True},
        },
        gaps="views",
        search={
            "feature_weight": [1e-3, 0.01, 0.1, 1.0],
            "graph_weight": [0.01, 0.1, 1.0, 10.0],
            "rank_weight": [1e-5, 1e-3, 0.1],
            "exponent": [2.0, 3.0, 5.0],
            "learn_weights": [False, True],
        },
        keeps_front=True,
        memory=needs(5, per_sample=3_000, per_pair=4),
        cost=4,
    ),
]
