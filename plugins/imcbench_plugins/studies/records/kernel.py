"""Studies of this project's own method."""

from imcbench import Study

RECORDS = [
    Study(
        name="kcca-ablation",
        target="imcbench_plugins.studies.kcca_ablation:study",
        summary="kcca-diffusion without each of its steps in turn",
        options={"methods": ["kcca-diffusion"], "rates": [0.5]},
    )
]
