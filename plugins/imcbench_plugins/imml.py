"""The clusterers of the iMML package that run in Python alone, if it is installed.

The records name its classes directly: there is no wrapper, and the parameters are its defaults.
"""

from importlib.util import find_spec

import imcbench
from imcbench_plugins.methods.records.memory import needs

# The class, its paper and year, its rough cost, and whether it holds samples × samples arrays.
_CLUSTERERS = [
    ("DAIMC", "Hu & Chen, IJCAI", 2018, 200, True),
    ("EEIMVC", "Liu et al., TPAMI", 2021, 3, True),
    ("IMSR", "Liu et al., ACM Multimedia", 2021, 200, True),
    ("LFIMVC", "Liu et al., TPAMI", 2019, 10, True),
    ("MLMF", "Ren, Ren & Yang, Briefings in Bioinformatics", 2025, 50, True),
    ("MONET", "Rappoport, Safra & Shamir, PLoS Computational Biology", 2020, 1000, True),
    ("NEMO", "Rappoport & Shamir, Bioinformatics", 2019, 10, True),
    ("OPIMC", "Hu & Chen, AAAI", 2019, 1, False),
    ("PIMVC", "Deng et al., TNNLS", 2023, 10, True),
    ("SIMCADC", "He, Zhang & Wei, Information Sciences", 2023, 10, True),
    ("SUMO", "Sienkiewicz et al., Cell Reports Methods", 2022, 1000, True),
]
_IN_PYTHON = {"MLMF": {"engine": "python"}}  # its default engine is Octave
_UNSCALED = {"DAIMC", "IMSR"}  # on standardised columns they stall or find nothing


@imcbench.hookimpl
def imcbench_methods() -> list[imcbench.Method]:
    if not find_spec("imml"):
        return []
    return [
        imcbench.Method(
            name=f"imml-{name.lower()}",
            target=f"imml.cluster:{name}",
            summary=f"{name}, as the iMML package implements it",
            citation=f"{paper} {year}",
            year=year,
            presets=dict.fromkeys(["fast", "paper"], _IN_PYTHON.get(name, {})),
            min_views=2,
            gaps="views",
            scaled=name not in _UNSCALED,
            memory=needs(6, per_pair=64 * quadratic),
            cost=cost,
        )
        for name, paper, year, cost, quadratic in _CLUSTERERS
    ]
