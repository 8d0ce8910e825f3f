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
]
