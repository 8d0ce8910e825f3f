"""What the smaller budget of preset `fast` costs the deep methods."""

import runpy

from generator.common import ROOT, runs_of, table

SCRIPT = runpy.run_path(str(ROOT / "benchmarks/paper_budgets.py"))


def scores():
    """ACC by method, dataset and seed, in the columns `paper`, `fast` and `fixed`."""
    runs = runs_of("tuning/paper-budgets")
    setting = runs["preset"].mask(runs["method"].str.endswith("@fixed"), "fixed")
    runs = runs.assign(setting=setting).set_index(["base_method", "dataset", "seed", "setting"])
    return 100 * runs["acc"].unstack()


def paper_budgets():
    def cells(seeds, settings):
        return seeds[settings].mean().map("{:.1f}".format, na_action="ignore").fillna("")

    acc = scores()
    rows = [
        [
            f"`{name}`",
            *cells(acc.loc[name, "cub"], ["paper", "fast"]),
            *cells(acc.loc[name, "100leaves"], ["paper", "fixed", "fast"]),
        ]
        for name in ["mean-kmeans", *SCRIPT["RECORDS"]]
    ]
    header = ["Method", "`cub`: `paper`", "`fast`", "`100leaves`: `paper`", "Fixed", "`fast`"]
    return table(header, rows, 1)


def sliding_presets():
    def row(name):
        few, many = (SCRIPT["sliding_values"](name, n_clusters) for n_clusters in (25, 100))
        slides = ", ".join(f"`{key}` {few[key]:g} → {many[key]:g}" for key in few)
        means = (acc.loc[name, dataset].mean() for dataset in ("pie", "buaa"))
        return [f"`{name}`", slides, *(f"{own['fixed']:.1f} → {own['fast']:.1f}" for own in means)]

    acc = scores()
    rows = map(row, SCRIPT["SLIDING"])
    return table(["Method", "From 25 to 100 clusters", "`pie`", "`buaa`"], rows, 2)
