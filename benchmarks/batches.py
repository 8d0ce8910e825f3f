"""Whether the correction of batches keeps the groups, or says that it cannot tell them apart.

    python benchmarks/batches.py [FIRST_SEED]

Each cohort has 2 or 3 groups and two batches. A result is right if its ARI is within 0.15 of that
on the same samples without offsets. The constants were chosen on seeds under 2000.
Exits with 1 if over 5 % are wrong with no warning.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import imcbench

GRID = {
    "confounded": (False, True),  # the second batch is the first group, in 90 % of samples
    "distance": (4, 5, 6, 8),  # between groups, in standard deviations of the noise
    "offset": (0, 0.4, 1.2),  # of each feature, likewise
    "samples": (60, 150),
    "groups": (2, 3),
}
WIDTHS, TOLERANCE, MAX_SILENT = (60, 40), 0.15, 0.05


def outcome(seed, confounded, distance, offset, samples, groups):
    rng = np.random.default_rng(seed)
    truth, order = np.arange(samples) % groups, rng.permutation(samples)
    batches = 1 * ((truth == 0) != (order < samples // 10) if confounded else order % 2)
    gradients = rng.choice([0, 0.2]) * rng.normal(size=(samples, 3))
    clean = [
        rng.normal(0, distance / (2 * sum(WIDTHS)) ** 0.5, (groups, width))[truth]
        + gradients @ rng.normal(size=(3, width))
        + rng.normal(size=(samples, width))
        for width in WIDTHS
    ]
    views = [view + rng.normal(0, offset, (2, view.shape[1]))[batches] for view in clean]
    best = imcbench.estimator("kcca-diffusion", n_clusters=groups, random_state=0).fit_predict(
        clean
    )
    covariates = pd.DataFrame({"batch": batches})
    result = imcbench.cluster(views, groups, covariates=covariates, subsamples=0)
    loss = adjusted_rand_score(truth, best) - adjusted_rand_score(truth, result.labels)
    told = any("cannot be told apart" in doubt for doubt in result.doubts)
    return f"{'right' if loss <= TOLERANCE else 'wrong'}, {'warned' if told else 'silent'}"


if __name__ == "__main__":
    first = int(sys.argv[1]) if sys.argv[1:] else 2000
    cells = list(product(*GRID.values()))
    with threadpool_limits(1):
        outcomes = [outcome(seed, *cell) for seed, cell in enumerate(cells, first)]
    table = pd.DataFrame(cells, columns=list(GRID)).assign(outcome=outcomes)
    print(pd.crosstab([table.confounded, table.distance], table.outcome))
    print(silent := table[table.outcome == "wrong, silent"])
    sys.exit(len(silent) > MAX_SILENT * len(table))
