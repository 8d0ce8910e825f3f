"""Methods that train networks."""

from imcbench import Method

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
        accelerated=True,
        cost=5,
    ),
]
