"""Methods that train networks."""

from collections.abc import Sequence

from imcbench import Method
from imcbench_plugins.methods.records.caveats import EMPTY_CLUSTERS, HELD_BACK, SPARSE_COUNTS
from imcbench_plugins.methods.records.memory import needs

# A feature has up to 2,048 weights, each with its gradient and two moments in float32.
_MEMORY = needs(5, per_sample=4_000, per_feature=2048 * 16)
# Preset `fast` takes fewer steps on fewer samples than this.
_SMALL_DATA = {"full_budget_from": 4000, "even_batches": True}
# On these, the better of two or three settings was kept as preset `fast`.
_FAST_TRIALS = ("cub", "noisy-digits")


def _hierarchy_memory(n_samples: int, dims: Sequence[int]) -> float:
    """At the paper's size, where each view holds several arrays over all pairs of samples."""
    per_pair = 24 * len(dims) + 12
    return needs(5, per_sample=150_000, per_pair=per_pair, per_feature=2048 * 16)(n_samples, dims)


RECORDS = [
    Method(
        name="completer",
        display_name="COMPLETER",
        target="imcbench_plugins.methods.completer:Completer",
        summary="autoencoders with contrastive codes; missing codes are predicted",
        citation="Lin, Gou, Liu, Li, Lv & Peng, CVPR 2021",
        year=2021,
        presets={
            "fast": {
                **_SMALL_DATA,
                "hidden_size": 256,
                "latent_size": 64,
                "predictor_size": 64,
                "scaling": "feature",
                "learning_rate": 2e-3,
                "epochs": 200,
                "max_steps": 400,
                "max_pairs": 3,
            }
        },
        min_views=2,
        gaps="views",
        search={
            "latent_size": ["K", "2K", 64],
            "learning_rate": [5e-4, 1e-3, 2e-3, 5e-3],
            "alpha": [1.0, 4.0, 9.0],
            "prediction_weight": [0.1, 1.0],
            "reconstruction_weight": [0.01, 0.1, 1.0],
        },
        memory=_MEMORY,
        accelerated=True,
        cost=7,
        tuned_on=["scene-15", "landuse-21", *_FAST_TRIALS],
    ),
    Method(
        name="dcca",
        display_name="DCCA",
        target="imcbench_plugins.methods.dcca:DCCA",
        summary="two networks with maximally correlated outputs, on mean-filled views",
        citation="Andrew, Arora, Bilmes & Livescu, ICML 2013",
        year=2013,
        presets={"fast": {**_SMALL_DATA, "hidden_size": 256, "batch_size": 400, "max_steps": 300}},
        min_views=2,
        max_views=2,
        gaps="none",
        search={
            "latent_size": ["K", "2K", 10],
            "learning_rate": [3e-4, 1e-3, 3e-3],
            "ridge": [1e-4, 1e-2],
        },
        memory=_MEMORY,
        accelerated=True,
        cost=5,
    ),
    Method(
        name="dccae",
        display_name="DCCAE",
        target="imcbench_plugins.methods.dccae:DCCAE",
        summary="DCCA with a decoder for each view, on mean-filled views",
        citation="Wang, Arora, Livescu & Bilmes, ICML 2015",
        year=2015,
        presets={"fast": {**_SMALL_DATA, "hidden_size": 256, "batch_size": 400, "max_steps": 240}},
        min_views=2,
        max_views=2,
        gaps="none",
        search={
            "latent_size": ["K", "2K", 10],
            "learning_rate": [3e-4, 1e-3, 3e-3],
            "ridge": [1e-4, 1e-2],
            "reconstruction_weight": [1e-3, 0.01, 0.1],
        },
        memory=_MEMORY,
        accelerated=True,
        cost=5,
    ),
    Method(
        name="ae2nets",
        display_name="AE²-Nets",
        target="imcbench_plugins.methods.ae2nets:AE2Nets",
        summary="one free code per sample behind all autoencoders, on mean-filled views",
        citation="Zhang, Liu & Fu, CVPR 2019",
        year=2019,
        presets={"fast": {"max_steps": 150, "code_steps": 20, "even_batches": True}},
        gaps="none",
        search={
            "latent_size": ["K", "2K", 64],
            "degradation_weight": [0.1, 0.5, 1.0],
            "learning_rate": [1e-3, 3e-3, 0.01],
        },
        memory=_MEMORY,
        accelerated=True,
        cost=3,
    ),
    Method(
        name="divide",
        display_name="DIVIDE",
        target="imcbench_plugins.methods.divide:DIVIDE",
        summary="contrast within and across views, with positives from random walks",
        citation="Lu, Lin, Yang, Peng, Hu & Peng, AAAI 2024",
        year=2024,
        presets={
            "fast": {
                "full_budget_from": 4000,
                "hidden_size": 256,
                "latent_size": 64,
                "batch_size": 256,
                "max_steps": 200,
            }
        },
        min_views=2,
        max_views=2,
        gaps="views",
        search={
            "latent_size": ["2K", 64, 128],
            "temperature": [0.2, 0.5, 1.0],
            "walk_steps": [3, 5, 7],
            "learning_rate": [1e-3, 2e-3, 5e-3],
        },
        memory=_MEMORY,
        accelerated=True,
        cost=4,
        caveats=SPARSE_COUNTS,
    ),
    Method(
        name="proimp",
        display_name="ProImp",
        target="imcbench_plugins.methods.proimp.estimator:ProImp",
        summary="a missing view is made of its prototypes, under the other view's attention",
        citation="Li, Li, Yang, Hu, Peng & Peng, IJCAI 2023",
        year=2023,
        presets={
            "fast": {
                **_SMALL_DATA,
                "hidden_size": 256,
                "latent_size": 64,
                "batch_size": 256,
                "max_steps": 200,
            }
        },
        min_views=2,
        max_views=2,
        gaps="views",
        search={"latent_size": ["2K", 64, 128], "learning_rate": [3e-4, 1e-3, 3e-3]},
        memory=_MEMORY,
        accelerated=True,
        cost=4,
    ),
    Method(
        name="dcp",
        display_name="DCP",
        target="imcbench_plugins.methods.dcp:DCP",
        summary="COMPLETER for more views, each paired with the first",
        citation="Lin, Gou, Liu, Bai, Lv & Peng, TPAMI 2022",
        year=2022,
        presets={
            "fast": {
                **_SMALL_DATA,
                "hidden_size": 128,
                "latent_size": 64,
                "predictor_size": 64,
                "batch_size": 128,
                "scaling": "feature",
                "learning_rate": 2e-3,
                "max_steps": 450,
                "max_pairs": 3,
            }
        },
        min_views=2,
        gaps="views",
        search={
            "latent_size": ["K", "2K", 64],
            "learning_rate": [5e-4, 1e-3, 2e-3, 5e-3],
            "alpha": [2.0, 5.0, 10.0],
            "prediction_weight": [0.1, 1.0],
            "reconstruction_weight": [0.01, 0.1, 1.0],
        },
        memory=_MEMORY,
        accelerated=True,
        cost=4,
        tuned_on=_FAST_TRIALS,
    ),
    Method(
        name="sure",
        display_name="SURE",
        target="imcbench_plugins.methods.sure:SURE",
        summary="a margin loss that forgives false negatives; missing codes from neighbours",
        citation="Yang, Li, Hu, Bai, Lv & Peng, TPAMI 2023",
        year=2023,
        presets={
            "fast": {
                **_SMALL_DATA,
                "hidden_size": 128,
                "batch_size": 128,
                "n_negatives": 5,
                "learning_rate": 5e-3,
                "max_steps": 450,
            }
        },
        min_views=2,
        max_views=2,
        gaps="views",
        search={
            "latent_size": ["K", 10, 32],
            "n_negatives": [5, 10, 30],
            "reconstruction_weight": [0.1, 0.5, 1.0],
            "scaling": ["feature", "standard"],
        },
        memory=_MEMORY,
        accelerated=True,
        cost=4,
        tuned_on=_FAST_TRIALS,
        caveats=f"{SPARSE_COUNTS} {HELD_BACK}",
    ),
    Method(
        name="dsimvc",
        display_name="DSIMVC",
        target="imcbench_plugins.methods.dsimvc.estimator:DSIMVC",
        summary="contrast on imputed samples, weighted by how much they help",
        citation="Tang & Liu, ICML 2022",
        year=2022,
        presets={
            "fast": {
                **_SMALL_DATA,
                "hidden_size": 32,
                "latent_size": 64,
                "batch_size": 128,
                "scaling": "standard",
                "learning_rate": 2e-3,
                "max_steps": 400,
            }
        },
        min_views=2,
        gaps="views",
        search={"latent_size": ["4K", 64, 128], "learning_rate": [1e-3, 2e-3, 5e-3]},
        memory=_MEMORY,
        accelerated=True,
        cost=4,
        tuned_on=[*_FAST_TRIALS, "bdgp", "ccv"],  # its authors chose settings on the last two
        caveats=f"{SPARSE_COUNTS} {HELD_BACK}",
    ),
    Method(
        name="cpspan",
        display_name="CPSPAN",
        target="imcbench_plugins.methods.cpspan:CPSPAN",
        summary="autoencoders with aligned codes; a missing code is copied from a donor",
        citation="Jin, Wang, Dong, Liu & Zhu, CVPR 2023",
        year=2023,
        presets={
            "fast": {
                **_SMALL_DATA,
                "hidden_size": 64,
                "batch_size": 128,
                "pretraining_rate": 3e-3,
                "learning_rate": 6e-4,
                "max_steps": 900,
            }
        },
        min_views=2,
        gaps="views",
        search={
            "latent_size": ["K", 10],
            "sample_weight": [1e-3, 0.01, 0.1, 1.0],
            "prototype_weight": [1e-3, 0.01, 0.1, 1.0],
            "scaling": ["feature", "standard"],
        },
        memory=_MEMORY,
        accelerated=True,
        cost=4,
    ),
    Method(
        name="icmvc",
        display_name="ICMVC",
        target="imcbench_plugins.methods.icmvc:ICMVC",
        summary="graph networks with borrowed neighbours, contrast and confident targets",
        citation="Chao, Jiang & Chu, AAAI 2024",
        year=2024,
        presets={
            "fast": {
                "hidden_size": 64,
                "latent_size": 32,
                "batch_size": 128,
                "learning_rate": 1e-2,
                "max_steps": 70,
            }
        },
        min_views=2,
        max_views=2,
        gaps="views",
        search={
            "latent_size": ["2K", 32, 64],
            "batch_size": [128, 256],
            "n_neighbours": [5, 10, 15],
            "learning_rate": [3e-3, 0.01],
        },
        memory=needs(5, per_sample=80_000, per_feature=1024 * 16),
        accelerated=True,
        cost=4,
    ),
    Method(
        name="dvimc",
        display_name="DVIMC",
        target="imcbench_plugins.methods.dvimc:DVIMC",
        summary="a variational autoencoder with a product of views and a mixture prior",
        citation="Xu, Wen, Liu, Hu, Liu, Fei & Wang, AAAI 2024",
        year=2024,
        presets={
            "fast": {
                **_SMALL_DATA,
                "hidden_size": 64,
                "batch_size": 128,
                "pretraining_rate": 5e-3,
                "learning_rate": 5e-3,
                "max_steps": 800,
            }
        },
        gaps="views",
        search={
            "latent_size": ["K", 10],
            "coherence_weight": [5.0, 10.0, 20.0],
            "scaling": ["standard", "view-standard", "public"],
            "learning_rate": [1e-3, 2e-3, 5e-3],
        },
        memory=_MEMORY,
        accelerated=True,
        cost=4,
        tuned_on=_FAST_TRIALS,
        caveats=EMPTY_CLUSTERS,
    ),
    Method(
        name="freecsl",
        display_name="FreeCSL",
        target="imcbench_plugins.methods.freecsl:FreeCSL",
        summary="shared prototypes and graph communities, with nothing imputed",
        citation="Dai, Jin, Dong, Wang, Liu, Zhu, Yang, Gan & Feng, CVPR 2025",
        year=2025,
        presets={
            "fast": {
                **_SMALL_DATA,
                "hidden_size": 64,
                "latent_size": 32,
                "batch_size": 128,
                "pretraining_rate": 2e-3,
                "learning_rate": 3e-3,
                "max_steps": 500,
            }
        },
        min_views=2,
        gaps="views",
        search={
            "temperature": [0.05, 0.1, 0.2],
            "smoothness": [0.03, 0.05, 0.1],
            "agreement_weight": [0.01, 0.1, 0.2, 0.3],
            "learning_rate": [1e-3, 3e-3],
            "scaling": ["feature", "standard"],
        },
        memory=_MEMORY,
        accelerated=True,
        cost=4,
        tuned_on=_FAST_TRIALS,
    ),
    Method(
        name="ghicmc",
        display_name="GHICMC",
        target="imcbench_plugins.methods.ghicmc:GHICMC",
        summary="graph autoencoders, joined by a learnt mixture of the views' graphs",
        citation="Chao, Xu, Xie & Chen, AAAI 2025",
        year=2025,
        presets={
            "fast": {
                "hidden_size": 32,
                "latent_size": 32,
                "batch_size": 256,
                "learning_rate": 1e-2,
                "max_steps": 70,
            }
        },
        min_views=2,
        gaps="views",
        search={
            "latent_size": ["2K", 32, 64],
            "n_neighbours": [5, 10],
            "learning_rate": [3e-3, 0.01, 0.03],
        },
        memory=_hierarchy_memory,
        accelerated=True,
        cost=4,
        caveats=f"{EMPTY_CLUSTERS} Its BatchNorm statistics lag, so its rank may be too low.",
        tuned_on=_FAST_TRIALS,
    ),
]
