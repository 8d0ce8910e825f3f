"""The methods' scores beside published ones, and their times."""

import pandas as pd

from generator.common import ROOT, finished_runs_of, means_of, percentages, table
from imcbench.benchmark.report.score_blocks import seconds
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.display_names import describe_params
from imcbench_plugins.methods.records import ALL_RECORDS

TOLERANCE = 4  # points between our score and a published one, beyond which the docs list it


def beside_published():
    """Method, dataset, rate, our means and the published scores, for board `paper`."""
    means = means_of("paper", "paper")
    for method in ALL_RECORDS:
        for theirs in method.published:
            if (cell := (method.name, theirs.dataset, theirs.rate)) in means.index:
                yield *cell, means.loc[cell], theirs.scores


def completer_reproduction():
    standard = means_of("standard").loc["completer"]
    tuned = {cell: percentages(scores) for cell, scores in standard.iterrows()}
    seeds = finished_runs_of("paper", "paper").size().loc["completer"]
    rows = []
    for method, dataset, rate, ours, theirs in beside_published():
        if method == "completer":
            at_full_size = [percentages(theirs), percentages(ours), str(seeds[dataset, rate])]
            rows.append(
                [f"`{dataset}`", f"{rate:g}", *at_full_size, tuned.get((dataset, rate), "–")]
            )
    header = ["Dataset", "Rate", "Published", "Ours, `paper`", "Its seeds", "Ours, `tuned`"]
    return table(header, rows, 1)


def baseline_differences():
    cells = [cell for cell in beside_published() if cell[0] != "completer"]
    rows = [
        [f"`{method}`", f"`{dataset}`", f"{rate:g}", percentages(ours), percentages(theirs)]
        for method, dataset, rate, ours, theirs in cells
        if any(100 * abs(ours[metric] - theirs[metric]) > TOLERANCE for metric in ("acc", "nmi"))
    ]
    caption = (
        f"ACC and NMI are within {TOLERANCE} points of the published scores in "
        f"{len(cells) - len(rows)} of {len(cells)} cells. The others, as ACC / NMI / ARI:"
    )
    return f"{caption}\n\n{table(['Method', 'Dataset', 'Rate', 'Ours', 'Published'], rows, 2)}"


def recent_methods():
    folder = ROOT / "docs/recent-runs"
    published = pd.read_csv(folder / "published.csv", index_col=["method", "dataset"])
    cells = runs_file.to_frame(runs_file.read(folder)).groupby(["method", "dataset"])
    rows = []
    for (method, dataset), runs in cells:
        run = runs.iloc[0]
        acc, nmi, source = published.loc[run.base_method, dataset]
        given = ", ".join(filter(None, map(describe_params, [run.params, run.dataset_params])))
        ours = " / ".join(f"{100 * runs[metric].mean():.1f}" for metric in ("acc", "nmi"))
        where = [f"`{method}`", f"`{dataset}`", given, f"{run.rate:g}", str(len(runs))]
        rows.append([*where, ours, f"{acc:.1f} / {nmi:.1f}", f"{source:.0f}"])
    header = ["Method", "Dataset", "Set", "Rate", "Seeds", "Ours", "Published", "Source"]
    return table(header, rows, 3)


def fusion_results():
    ours, rows = ["fusion-penalty", "fusion-all-pairs"], []
    for (dataset, rate), acc in (100 * means_of("entries")["acc"].unstack("method")).iterrows():
        if rate in (0.5, 0.7, 0.9):
            rivals = acc.drop(ours).round(1)
            best = rivals.index[rivals == rivals.max()]
            who = f"`{best[0]}`" if len(best) == 1 else f"{len(best)} methods"
            scores = [f"{score:.1f}" for score in [*acc[ours], rivals.max()]]
            rows.append([f"`{dataset}`", f"{rate:g}", *scores, who])
    header = ["Dataset", "Rate", *(f"`{name}`" for name in ours), "Best other", "Reached by"]
    return table(header, rows, 1)


def fit_times():
    def column(board, preset, dataset):
        cells = finished_runs_of(board, preset)
        means = cells["cpu_seconds"].mean()[cells["device"].first() == "cpu"][:, dataset, 0.5]
        return {method: seconds(mean, elsewhere=False).text for method, mean in means.items()}

    columns = column("quick", "tuned", "noisy-digits"), column("paper", "paper", "landuse-21")
    rows = [[f"`{m.name}`", *(each.get(m.name, "") for each in columns)] for m in ALL_RECORDS]
    rows = [row for row in rows if any(row[1:])]
    return table(["Method", "`tuned` on `noisy-digits`", "`paper` on `landuse-21`"], rows, 1)
