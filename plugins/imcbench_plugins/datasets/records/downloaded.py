"""Datasets that are downloaded on first use."""

from imcbench import Dataset, Download

_LOADERS = "imcbench_plugins.datasets.downloaded"
_COMPLETER = (
    "https://raw.githubusercontent.com/XLearning-SCU/2021-CVPR-Completer/"
    "ad37110046234341dab63b0ed0c862680a69e27a/data"
)

RECORDS = [
    Dataset(
        name="scene-15",
        target=f"{_LOADERS}:scene_features",
        summary="4,485 scenes, 15 classes; gist 20, phog 59 (also lbp 40)",
        credit="Fei-Fei & Perona, CVPR 2005",
        terms="the hosting repository is under the MIT licence",
        files=[
            Download(
                path="Scene-15.mat",
                url=f"{_COMPLETER}/Scene-15.mat",
                sha256="ec33b5e1f53eea04ccacc8b7bdfc6091ed490b04214eb41fd83c05a0a173221f",
            )
        ],
        params={"file": "Scene-15.mat", "views": ["gist", "phog"]},
    ),
    Dataset(
        name="landuse-21",
        target=f"{_LOADERS}:scene_features",
        summary="2,100 aerial images, 21 classes; phog 59, lbp 40 (also gist 20)",
        credit="Yang & Newsam, ACM GIS 2010",
        terms="the hosting repository is under the MIT licence",
        files=[
            Download(
                path="LandUse-21.mat",
                url=f"{_COMPLETER}/LandUse-21.mat",
                sha256="6441fc42e84a83729e5a6436f4c1544dcc3fe115558458495b165677a732b67f",
            )
        ],
        params={"file": "LandUse-21.mat", "views": ["phog", "lbp"]},
    ),
]
