"""What the PCA step of a tuned setting gains on under 500 samples.

    python benchmarks/small_cohorts.py [METHOD ...]

It prints the mean ARI with and without the step, over six invented cohorts and three development
datasets. A method's record has `keeps_front` where the step gains over 10 points.
"""

import sys

import numpy as np
from invented_cohorts import FAMILIES
from sklearn.metrics import adjusted_rand_score

import imcbench
from imcbench.methods.tuned_front import has_front_by_default
from imcbench_plugins.methods.records import ALL_RECORDS

INVENTED = ["120 in two views", "clear and weak view", "40 samples", "six groups"]
INVENTED += ["own factors", "counts"]
REAL = ["msrc-v1", "sensit-300", "bmmc-cite"]
SEED = 100


def real_cohort(name):
    data = imcbench.load(name, max_views=2)
    order = np.random.default_rng(0).permutation(data.n_samples)
    views = imcbench.hide(data.views, "view", 0.3, seed=SEED)
    return [view[order] for view in views], data.labels[order]


def ari(method, front, views, labels):
    """A refusal scores as chance does."""
    params = {"front": front, "n_clusters": len({*labels}), "random_state": SEED}
    try:
        found = imcbench.estimator(method, **params).fit_predict(views)
    except imcbench.NotApplicable:
        return 0
    return 100 * adjusted_rand_score(labels, found)


def main(methods):
    cohorts = [FAMILIES[name].draw(SEED) for name in INVENTED] + [*map(real_cohort, REAL)]
    print(f"{'method':18}  with  without   gain")
    for method in methods:
        pca, none = (np.mean([ari(method, f, *c) for c in cohorts]) for f in ("pca", "none"))
        print(f"{method:18}{pca:6.1f}{none:9.1f}{pca - none:+7.1f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [m.name for m in ALL_RECORDS if has_front_by_default(m, None, {})])
