"""How often `imcbench verify` refuses honest and forged submissions, and how large one is.

    python benchmarks/verifier.py [--repeats 3]

The verifier is the real one, with its default sample, but its fits are simulated. Each method of a
real leaderboard lends its cells: a fit's scores are drawn around a cell's real means, with its
real covariance over seeds, from Student's t with 5 degrees of freedom for the odd bad fit. A run
that differs between two machines is drawn anew on each, and moves when its input is disturbed.
"""

import argparse
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import first_arena
import numpy as np

from imcbench.benchmark.commands.replaying import Refit, grouped
from imcbench.benchmark.commands.submissions import files, refits
from imcbench.benchmark.results import runs_file
from imcbench.plugin import registry
from imcbench.text import plain_table

LEADERBOARDS = Path(__file__).parents[1] / "leaderboards"
METRICS, GAIN, FREEDOM = ["acc", "nmi", "ari"], 0.03, 5
# The share of runs that differ between the submitter's machine and the reviewer's.
MACHINES = {"None differs": 0, "1 in 10": 0.1, "All differ": 1}
# Samples and classes of seventeen datasets, seven of them large.
LARGE_ARENA = [(22470, 4), (19622, 5), (17898, 2), (15120, 7), (13611, 7), (10412, 8), (6697, 6)]
LARGE_ARENA += [(3279, 2), (2832, 15), (2205, 3), (1004, 7), (940, 20), (675, 9), (580, 2)]
LARGE_ARENA += [(419, 5), (177, 5), (105, 2)]


def cell(row):
    return row.dataset, row.rate


class Machines:
    """Stands in for a `Replayer`. `submitted` are the rows of an honest submitter."""

    def __init__(self, real, share_differing, rng):
        self.rng, self.cells = rng, {}
        for key, rows in grouped(real, cell).items():
            scores = np.array([[row.scores[m] for m in METRICS] for row in rows])
            self.cells[key] = scores.mean(0), (scores - scores.mean(0)) / (len(rows) - 1) ** 0.5
        self.submitted = list(map(self.drawn, real))
        self.steady = {r.name: r for r in self.submitted if rng.random() >= share_differing}
        self.n_fits = 0

    def drawn(self, row):
        mean, deviations = self.cells[cell(row)]
        tail = ((FREEDOM - 2) / self.rng.chisquare(FREEDOM)) ** 0.5
        scores = mean + tail * self.rng.normal(size=len(deviations)) @ deviations
        return replace(row, scores=dict(zip(METRICS, scores.tolist(), strict=True)))

    def refit(self, rows, noise=0):
        self.n_fits += len(rows)
        return [Refit(self.steady.get(row.name) or self.drawn(row)) for row in rows]


def raised(rows, chosen):
    names = {row.name for row in chosen}
    return [
        replace(row, scores={m: s + GAIN for m, s in row.scores.items()})
        if row.name in names
        else row
        for row in rows
    ]


def one_dataset(rows, rng):
    dataset = rng.choice(sorted({row.dataset for row in rows}))
    return raised(rows, [row for row in rows if row.dataset == dataset])


def below_the_best(rows, rng):
    """What a forger would do who knows that the best run of each cell is always drawn."""
    cells, new = list(grouped(rows, cell).values()), {}
    for number in rng.permutation(len(cells))[:5]:
        worst, *_, best = sorted(cells[number], key=lambda row: sum(row.scores.values()))
        new[worst.name] = replace(worst, scores={m: s - 1e-4 for m, s in best.scores.items()})
    return [new.get(row.name, row) for row in rows]


FORGERIES = {
    "Honest": lambda rows, rng: rows,
    "Every run gains 3 points": lambda rows, rng: raised(rows, rows),
    "One dataset gains 3 points": one_dataset,
    "Five runs gain 3 points": lambda rows, rng: raised(rows, rng.choice(rows, 5, replace=False)),
    "In five cells, the worst run nears the best": below_the_best,
}


def refusal(real, share_differing, forge, rng):
    """Whether one simulated submission is refused, and the refits per run."""
    machines = Machines(real, share_differing, rng)
    try:
        refits.check_runs(machines, forge(machines.submitted, rng), None, int(rng.integers(10**6)))
    except files.Refused:
        return True, machines.n_fits / len(real)
    return False, machines.n_fits / len(real)


def print_rates(name, folder, repeats):
    rows = (row for row in runs_file.read(folder) if row.status == "ok")
    methods, rng = grouped(rows, lambda row: row.method).values(), np.random.default_rng(0)
    table, costs = [], []
    for title, forge in FORGERIES.items():
        n = repeats * (5 if title == "Honest" else 1)  # small rates need more
        means = [
            np.mean([refusal(real, share, forge, rng) for real in methods for _ in range(n)], 0)
            for share in MACHINES.values()
        ]
        table.append([title, n * len(methods), *(f"{100 * rate:.1f} %" for rate, _ in means)])
        costs = costs or [f"{cost:.2f}" for _, cost in means]
    table.append(["Refits per honest run", "", *costs])
    print(
        plain_table([f"Refused in {name}", "Of", *MACHINES], table, left=1), end="\n\n", flush=True
    )


def megabytes(shapes):
    """Of a tuned submission with real rows, whose labels are random and so compress worst."""
    run = next(r for r in runs_file.read(LEADERBOARDS / "arena") if r.method == "completer")
    grid = [
        (replace(run, dataset=f"data-{number}", rate=rate, seed=seed), shape)
        for number, shape in enumerate(shapes)
        for rate in (0, 0.5, 0.8)
        for seed in range(5)
    ]
    trials = [r for r in runs_file.read(LEADERBOARDS / "tuning/trials") if "completer@" in r.method]
    rng, sized = np.random.default_rng(0), [*grid, *((r, (1000, r.n_clusters)) for r in trials)]
    submission = files.Submission(
        method=run.method,
        preset=run.preset,
        run_by="A lab",
        source="Its code",
        runs=[row for row, _ in grid],
        trials=trials,
        predictions={files.run_name(row): rng.integers(k, size=n) for row, (n, k) in sized},
    )
    with tempfile.TemporaryDirectory() as folder:
        return sum(file.stat().st_size for file in files.write(Path(folder), submission)) / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="per method of the arena")
    repeats = parser.parse_args().repeats
    n_samples = sum(n for n, _ in LARGE_ARENA)
    print(f"A submission on {n_samples:,} samples: {megabytes(LARGE_ARENA):.2f} MB")
    own_clusters = [(n, n) for n, _ in LARGE_ARENA]
    print(f"With as many clusters as samples: {megabytes(own_clusters):.2f} MB\n")
    with mock.patch.object(registry, "records", cache(registry.records)):  # for speed alone
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "runs.csv").write_bytes(first_arena.runs_csv())
            print_rates("the first arena", Path(folder), repeats)
        print_rates("quick", LEADERBOARDS / "quick", 2 * repeats)
