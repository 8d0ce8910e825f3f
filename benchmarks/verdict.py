"""How often `imcbench.cluster` errs in its verdict, on 40 planted inputs of each kind.

    python benchmarks/verdict.py [FIRST_SEED] [noise] [gradients] [clusters]

Even seeds ask for `auto`, and odd ones for a number. Noise or a gradient errs if it passes as
several clusters with no doubt of their separation, or if `auto` splits 150 samples or more of it.
Clear clusters err if they get any doubt at all.
Each is compared with the fewest shuffled copies, two, which is quick but less exact than the
default five. The verdict's constants were chosen on seeds under 1000.
Exits with 1 if a target is missed.
"""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

import imcbench

INPUTS, MAX_ERRORS = 40, 4


def planted(kind, rng):
    """Two or three views, often with gaps and with a view of random mutations; and a count."""
    n, count = rng.choice([60, 90, 150, 300]), rng.integers(2, 6)
    count = min(count, n // 20)
    if kind == "clusters":  # 5 to 9 standard deviations apart in each view
        shares = rng.dirichlet(np.full(count, 10))
        signal = np.eye(count)[rng.choice(count, n, p=shares)] * rng.uniform(5, 9) / 2**0.5
    elif kind == "gradients":  # bell-shaped, flat or skewed
        draw = rng.choice([rng.normal, rng.normal, rng.uniform, rng.exponential])
        position = draw(size=(n, 1))
        signal = position / position.std() * rng.uniform(2, 10)
    else:
        signal = np.zeros((n, 1))
    views = []
    for width in rng.choice([6, 20, 60, 200], rng.integers(2, 4)):
        noise = rng.standard_t(rng.choice([5, 100]), (n, width))
        if rng.random() < 0.3:  # neighbouring features are correlated
            noise = noise + 0.7 * np.roll(noise, 1, axis=1)
        axes = np.linalg.qr(rng.normal(size=(width, signal.shape[1])))[0]
        views.append(signal @ axes.T + noise / noise.std())
    masking, rate = [("view", 0), ("view", 0.3), ("view", 0.5), ("entry", 0.1)][rng.integers(4)]
    views = list(imcbench.hide(views, masking, rate))
    if rng.random() < 0.25:
        views.append(1.0 * (rng.random((n, 60)) < 0.015))
    return views, int(count)


def judge(kind, seed):
    views, count = planted(kind, np.random.default_rng([seed, len(kind), ord(kind[0])]))
    return imcbench.cluster(views, count if seed % 2 else "auto", seed=seed, subsamples=2)


def errs(kind, result):
    if kind == "clusters":
        return bool(result.doubts)
    must_be_one = bool(result.chosen_by) and len(result.labels) >= 150
    return result.n_clusters > 1 and (must_be_one or not result.stability.doubts)


if __name__ == "__main__":
    first = int(sys.argv[1]) if sys.argv[1:] else 1000
    missed = False
    with threadpool_limits(1):
        for kind in sys.argv[2:] or ["noise", "gradients", "clusters"]:
            results = {seed: judge(kind, seed) for seed in range(first, first + INPUTS)}
            wrong = [seed for seed, result in results.items() if errs(kind, result)]
            asked = [result for result in results.values() if result.chosen_by]
            single = sum(result.n_clusters == 1 for result in asked)
            small = sum(result.too_small for result in asked)
            split = sum(result.tree().confirmed.any() for result in results.values())
            print(f"{kind}: {len(wrong)} of {INPUTS} wrong (at most {MAX_ERRORS}) {wrong}")
            print(f"  of {len(asked)} under auto, {single} are one group and {small} too small")
            print(f"  {split} have confirmed subgroups", flush=True)
            missed |= len(wrong) > MAX_ERRORS
    sys.exit(missed)
