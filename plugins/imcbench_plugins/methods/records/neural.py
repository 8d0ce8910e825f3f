"""Methods that train networks."""

from imcbench import Method
from imcbench_plugins.methods.records.memory import needs

# A feature has up to 2,048 weights, each with its gradient and two moments in float32.
_MEMORY = needs(5, per_sample=4_000, per_feature=2048 * 16)

RECORDS = [
    Method(
        name="completer",
        target="imcbench_plugins.methods.completer:Completer",
        summary="autoencoders with contrastive codes; missing codes are predicted",
        citation="Lin, Gou, Liu, Li, Lv & Peng, CVPR 2021",
        presets={
            "fast": {
                "hidden_size": 256,
                "latent_size": 64,
                "scaling": "feature",
                "learning_rate": 1e-3,
                "epochs": 200,
                "max_steps": 600,
                "even_batches": True,
            }
        },
        min_views=2,
        gaps="views",
        memory=_MEMORY,
        accelerated=True,
        cost=16,
        tuned_on=["scene-15", "landuse-21"],
    ),
    Method(
        name="dcca",
        target="imcbench_plugins.methods.dcca:DCCA",
        summary="two networks with maximally correlated outputs, on mean-filled views",
        citation="Andrew, Arora, Bilmes & Livescu, ICML 2013",
        presets={"fast": {"hidden_size": 256, "max_steps": 300}},
        min_views=2,
        max_views=2,
        gaps="none",
        memory=_MEMORY,
        accelerated=True,
        cost=5,
    ),
    Method(
        name="dccae",
        target="imcbench_plugins.methods.dccae:DCCAE",
        summary="DCCA with a decoder for each view, on mean-filled views",
        citation="Wang, Arora, Livescu & Bilmes, ICML 2015",
        presets={"fast": {"hidden_size": 256, "max_steps": 300}},
        min_views=2,
        max_views=2,
        gaps="none",
        memory=_MEMORY,
        accelerated=True,
        cost=8,
    ),
    Method(
        name="ae2nets",
        target="imcbench_plugins.methods.ae2nets:AE2Nets",
        summary="one free code per sample behind all autoencoders, on mean-filled views",
        citation="Zhang, Liu & Fu, CVPR 2019",
        presets={"fast": {"max_steps": 150, "code_steps": 20, "even_batches": True}},
        gaps="none",
        memory=_MEMORY,
        accelerated=True,
        cost=3,
    ),
    Method(
        name="divide",
        target="imcbench_plugins.methods.divide:DIVIDE",
        summary="contrast within and across views, with positives from random walks",
        citation="Lu, Lin, Yang, Peng, Hu & Peng, AAAI 2024",
        presets={
            "fast": {"hidden_size": 256, "latent_size": 64, "batch_size": 256, "max_steps": 200}
        },
        min_views=2,
        max_views=2,
        gaps="views",
        memory=_MEMORY,
        accelerated=True,
        cost=4,
    ),
    Method(
        name="proimp",
        target="imcbench_plugins.methods.proimp.estimator:ProImp",
        summary="a missing view is made of its prototypes, under the other view's attention",
        citation="Li, Li, Yang, Hu, Peng & Peng, IJCAI 2023",
        presets={
            "fast": {
                "hidden_size": 256,
                "latent_size": 64,
                "batch_size": 256,
                "max_steps": 200,
                "even_batches": True,
            }
        },
        min_views=2,
        max_views=2,
        gaps="views",
        memory=_MEMORY,
        accelerated=True,
        cost=4,
    ),
]
