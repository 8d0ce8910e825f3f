"""How often the ranking's 95 % interval holds the true rating, by the number of datasets.

    python benchmarks/rating_coverage.py [--boards 200]

A simulated method's score is its skill, plus a normal deviation per dataset, plus a smaller one in
each of three games on that dataset. Its true rating is the fit to the expected games.
"""

import argparse

import numpy as np
from scipy import stats

from imcbench.benchmark.report.ratings import intervals, ratings, resampled

GAME_NOISE = 0.3
FIELDS = {
    "2 methods": (2, 0.5),
    "8 methods": (8, 2),
    "30 methods": (30, 3),
}  # and their skills' range


def coverage(n_methods, span, n_datasets, n_boards):
    rng, skills = np.random.default_rng(0), np.linspace(0, span, n_methods)
    chances = stats.norm.cdf((skills[:, None] - skills) / np.sqrt(2 + 2 * GAME_NOISE**2))
    np.fill_diagonal(chances, 0)
    true, held = ratings(n_datasets * chances[None]), []
    for _ in range(n_boards):
        scores = skills + rng.normal(size=(n_datasets, 1, n_methods))
        scores = scores + rng.normal(0, GAME_NOISE, (n_datasets, 3, n_methods))
        games = (scores[..., None] > scores[:, :, None]).mean(axis=1)
        low, high = intervals(resampled(games), len(games)).T
        held.append((low <= true) & (true <= high))
    return np.mean(held)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=200)
    boards = parser.parse_args().boards
    for n_datasets in 4, 6, 10, 16:
        cells = (
            f"{name} {coverage(*field, n_datasets, max(2 * boards // field[0], 20)):.0%}"
            for name, field in FIELDS.items()
        )
        print(f"{n_datasets:2} datasets: {', '.join(cells)}", flush=True)
