"""The study of how much of a score is protocol."""

from imcbench import Study

RECORDS = [
    Study(
        name="inflation",
        target="imcbench_plugins.studies.inflation.study:study",
        summary="the points that common habits add to a score, such as keeping the best epoch",
        options={
            "suite": "dev",
            "methods": ["completer", "pic", "mean-kmeans"],
            "datasets": ["scene-15", "cub", "handwritten", "bbcsport", "prokaryotic"],
            "rates": [0.5],
            "seeds": [100, 101, 102],
        },
    )
]
