"""`kcca-diffusion` on small cohorts, with bad views, samples and pairs, and on real datasets.

    python benchmarks/kcca_targets.py cohorts   # invented data; scores are ARI
    python benchmarks/kcca_targets.py real      # the development datasets; ACC and AMI, in percent

Its constants were chosen on seeds from 100 up, and these run from 0. Exits with 1 if a target is
missed.
"""

import argparse
import sys
import time

import numpy as np
import pandas as pd
from invented_cohorts import BAD_VIEWS, FAMILIES, N_WILD, PLAIN, WILD, Family, wrong_pairs
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from threadpoolctl import threadpool_limits

import imcbench
from imcbench_plugins.metrics.scores import accuracy

OURS, RIVALS = "kcca-diffusion", ["pic", "knn-kmeans"]
CLEAR = 0.95  # the ARI from which a cohort's clusters count as clear
UNDAMAGED = {
    "two views": PLAIN,
    "one view": Family((30, 30, 30), (60,), (5.5,)),
    "two groups": Family((35, 25), (50, 30), (5, 4)),
}
DATASETS = """100leaves 3sources bbcsport bdgp bmmc-cite breast-cancer buaa caltech101-20-3v
ccv citeseer cora cub gtzan handwritten landuse-21 movies msrc-v1 ngs noisy-digits nutrimouse
patch-seq pie prokaryotic protein-fold rosmap scene-15 sensit-300 snare-seq still-db tcga-kipan
wine"""
MAX_SAMPLES = 1600  # of a dataset


def fit(views, n_clusters, seed, method=OURS, preset="fast"):
    model = imcbench.estimator(method, preset=preset, n_clusters=n_clusters, random_state=seed)
    return model.fit_predict(views)


def family_scores(family, seed):
    """Each method's ARI and, for clear clusters, that between two fits in other orders."""
    views, true = family.draw(seed)
    found = {name: fit(views, len(family.sizes), seed, name) for name in [OURS, *RIVALS]}
    scores = {name: adjusted_rand_score(true, labels) for name, labels in found.items()}
    if scores[OURS] >= CLEAR:
        again = fit([view[::-1] for view in views], len(family.sizes), seed + 1)
        scores["reordered"] = adjusted_rand_score(found[OURS], again[::-1])
    return scores


def damage_costs(family, seed):
    """The ARI that each damage loses. A bad view comes first for odd seeds, and else last."""
    (views, true), rng = family.draw(seed), np.random.default_rng([seed, 1])

    def score(views):
        return adjusted_rand_score(true[N_WILD:], fit(views, len(family.sizes), seed)[N_WILD:])

    damaged = {name: damage(views, rng) for name, damage in WILD.items()}
    for name, draw in BAD_VIEWS.items():
        damaged[name] = [draw(true, rng), *views] if seed % 2 else [*views, draw(true, rng)]
    whole = score(views)
    return {name: whole - score(each) for name, each in damaged.items()}


def dataset_scores(name, seed):
    """With masking `view` at rate 0.5, and with half the pairs wrong but no gaps."""
    data, rng = imcbench.load(name), np.random.default_rng(seed)
    rows = rng.permutation(data.n_samples)[:MAX_SAMPLES]
    whole, true = [view[rows] for view in data.views], np.asarray(data.labels)[rows]
    views, count = imcbench.hide(whole, "view", 0.5, seed=seed), len(set(true))
    started = time.process_time()
    found = fit(views, count, seed)
    seconds = time.process_time() - started
    scores = {
        "ACC": accuracy(true, found),
        "pic": accuracy(true, fit(views, count, seed, "pic", "tuned")),
        "AMI": adjusted_mutual_info_score(true, found),
        "AMI without K": adjusted_mutual_info_score(true, fit(views, None, seed)),
    }
    if imcbench.presence(whole).all():
        scores["first view"] = accuracy(true, fit(whole[:1], count, seed))
        scores["wrong pairs"] = accuracy(true, fit(wrong_pairs(whole, 0.5, rng), count, seed))
    return {name: 100 * score for name, score in scores.items()} | {"seconds": seconds}


def means(measure, subjects, seeds):
    """A printed table with a row per subject, of the means over the seeds."""
    rows = {
        name: pd.DataFrame([measure(subject, seed) for seed in range(seeds)]).mean()
        for name, subject in subjects.items()
    }
    table = pd.DataFrame(rows).T
    print(
        pd.concat([table, table.mean().to_frame("mean").T]).round(2).to_string(), "\n", flush=True
    )
    return table


def cohorts(seeds=8):
    """Each target, and where it holds."""
    scores, costs = means(family_scores, FAMILIES, seeds), means(damage_costs, UNDAMAGED, seeds)
    return {
        "within 0.03 of the better rival": scores[OURS] >= scores[RIVALS].max(axis=1) - 0.03,
        "clear clusters stay when reordered": scores["reordered"].dropna() >= CLEAR,
        "a damage costs at most 0.05": costs.stack() <= 0.05,
    }


def real(seeds=1):
    """Each target, and where it holds."""
    scores = means(dataset_scores, {name: name for name in DATASETS.split()}, seeds)
    paired, kept = scores.dropna(), scores["AMI without K"].mean() / scores["AMI"].mean()
    return {
        "wrong pairs within 2 of view 1": paired["wrong pairs"] >= paired["first view"] - 2,
        "at most 5 behind pic": scores["ACC"] >= scores["pic"] - 5,
        "keeps 95 % of its AMI without K": pd.Series({f"{kept:.1%}": kept >= 0.95}),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["cohorts", "real"])
    with threadpool_limits(1):
        targets = {"cohorts": cohorts, "real": real}[parser.parse_args().part]()
    for target, holds in targets.items():
        print(f"{target}:", "met" if holds.all() else f"missed by {list(holds.index[~holds])}")
    sys.exit(not all(holds.all() for holds in targets.values()))
