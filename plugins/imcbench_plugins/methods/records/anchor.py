"""Methods that link the samples to a few anchors, in time linear in the samples."""

from imcbench import Method
from imcbench_plugins.methods.records.memory import needs

RECORDS = [
    Method(
        name="imvc-cbg",
        display_name="IMVC-CBG",
        target="imcbench_plugins.methods.imvc_cbg:IMVCCBG",
        summary="one graph from the samples to anchors that the views share",
        citation="Wang, Liu, Liu, Tu, Zhu, Liu, Zhou & Zhu, CVPR 2022",
        year=2022,
        presets={"fast": {"n_init": 10}},
        gaps="views",
        search={"anchors_per_cluster": [1, 2, 3, 5], "ridge": [1e-3, 0.1, 1.0, 10.0]},
        keeps_front=True,
        memory=needs(4, per_sample=3_000),
        cost=0.4,
        tuned_on=["bdgp"],  # the default won in its authors' stored results there
    ),
    Method(
        name="simvc-sa",
        display_name="SIMVC-SA",
        target="imcbench_plugins.methods.simvc_sa:SIMVCSA",
        summary="an anchor graph per view, rotated to agree with a consensus",
        citation="Wen, Wang, Liang, Liang, Wan, Liu, Liu, Liu & Zhu, ACM Multimedia 2023",
        year=2023,
        presets={"fast": {"max_iter": 50, "n_init": 10}},
        gaps="views",
        search={
            "anchors_per_cluster": [1, 2, 5],
            "alignment": [1e-4, 0.01, 1.0, 100.0, 1e4],
            "ridge": [0.0, 1e-4, 0.01, 1.0, 100.0, 1e4],
        },
        memory=needs(4, per_sample=4_000),
        cost=0.8,
    ),
]
