"""Writes the committed leaderboards from their runs and entries, and what the docs generate.

    python docs/generate.py

A block is the text between a line `<!-- generated: NAME -->` and a line `<!-- end -->`, in any
page. `BLOCKS` maps each name to the function that writes it. The tests fail if running this would
change anything.
"""

import json
import re
import runpy
from functools import cache, partial
from pathlib import Path

import pandas as pd

import imcbench
from imcbench.benchmark.commands.reporting import report
from imcbench.benchmark.commands.submitting import with_entries
from imcbench.benchmark.engine.options import FLAGS
from imcbench.benchmark.report import marks
from imcbench.benchmark.report.ranking_blocks import extent, ranking_table, seeds_per_cell
from imcbench.benchmark.report.sections import sections_of
from imcbench.benchmark.report.significance import ALPHA, paired_tests
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.names import describe_params
from imcbench.benchmark.results.schema import COLUMNS
from imcbench.methods.tunings import read_tunings
from imcbench.text import markdown_safe
from imcbench_plugins.datasets.records import downloaded, embedded, held_out
from imcbench_plugins.methods.records import ALL_RECORDS, FAMILIES
from imcbench_plugins.methods.shared.parameters import parameter_ranges
from imcbench_plugins.studies.inflation import gains, habits
from imcbench_plugins.studies.inflation.study import figure_of

ROOT = Path(__file__).resolve().parents[1]
BOARDS = sorted(p.parent for p in ROOT.glob("leaderboards/*/runs.csv") if p.parent.name != "local")
TUNING = ROOT / "leaderboards/tuning"
INFLATION_FIGURE = ROOT / "docs/figures/inflation.png"
START = re.compile(r"^<!-- generated: (\S+) -->\n", re.M)
END = "<!-- end -->"
METRICS = ["acc", "nmi", "ari"]
TOP = 6  # methods in the README's table
TOLERANCE = 4  # points between our score and a published one, beyond which the docs list it


@cache
def runs_of(board):
    """A committed leaderboard's runs. Every block reads them through this function."""
    return runs_file.to_frame(runs_file.read(ROOT / "leaderboards" / board))


def finished_runs_of(board, preset):
    """A board's finished runs, grouped by method, dataset and rate."""
    runs = runs_of(board)
    finished = runs[(runs["status"] == "ok") & (runs["preset"] == preset)]
    return finished.groupby(["method", "dataset", "rate"])


def means_of(board, preset="fast", columns=METRICS):
    """The means over the seeds of a board's finished runs, by method, dataset and rate."""
    return finished_runs_of(board, preset)[columns].mean()


def table(header, rows, left):
    """The first `left` columns align left. Unpadded, so a change to one row changes one line."""
    rule = ["---"] * left + ["--:"] * (len(header) - left)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def percentages(scores):
    return " / ".join(f"{100 * scores[metric]:.1f}" for metric in METRICS)


def datasets(records):
    header = ["Name", "Samples, classes; views and their widths", "Credit", "Terms", "Caveats"]
    width = 5 if any(d.caveats for d in records) else 4
    rows = [[f"`{d.name}`", d.summary, d.credit, d.terms, d.caveats][:width] for d in records]
    return table(header[:width], rows, width)


def methods():
    def row(m):
        views = str(m.min_views) if m.min_views == m.max_views else f"{m.min_views}+"
        memory = f"{m.memory(10_000, [100, 100]) / 2**30:.1f} GiB"
        return [f"`{m.name}`", m.summary, m.citation, views, m.gaps, memory]

    header = ["Name", "Idea", "Source", "Views", "Gaps", "Memory"]
    return table(header, map(row, ALL_RECORDS), 5)


def parameters(method, only_changed=False):
    """Each parameter's range and its value under each preset, or only those where they differ."""
    paper, fast = (imcbench.estimator(method, preset=p, n_clusters=2) for p in ("paper", "fast"))
    rows = [
        [f"`{name}`", str(allowed), str(getattr(paper, name)), str(getattr(fast, name))]
        for name, allowed in parameter_ranges(type(paper)).items()
        if name != "n_clusters"
    ]
    kept = [row for row in rows if row[2] != row[3] or not only_changed]
    return table(["Parameter", "Allowed", "`paper`", "`fast`"], kept, 2)


def beside_published():
    """Method, dataset, rate, our means and the published scores, for board `paper`."""
    means = means_of("paper", "paper")
    for method in ALL_RECORDS:
        for theirs in method.published:
            if (cell := (method.name, theirs.dataset, theirs.rate)) in means.index:
                yield *cell, means.loc[cell], theirs.scores


def completer_reproduction():
    standard = means_of("standard").loc["completer"]
    fast = {cell: percentages(scores) for cell, scores in standard.iterrows()}
    seeds = finished_runs_of("paper", "paper").size().loc["completer"]
    rows = []
    for method, dataset, rate, ours, theirs in beside_published():
        if method == "completer":
            at_full_size = [percentages(theirs), percentages(ours), str(seeds[dataset, rate])]
            rows.append(
                [f"`{dataset}`", f"{rate:g}", *at_full_size, fast.get((dataset, rate), "–")]
            )
    header = ["Dataset", "Rate", "Published", "Ours, `paper`", "Its seeds", "Ours, `fast`"]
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
    rows = []
    for run in sorted(runs_file.read(folder), key=lambda run: (run.method, run.dataset)):
        acc, nmi, source = published.loc[run.base_method, run.dataset]
        given = ", ".join(filter(None, map(describe_params, [run.params, run.dataset_params])))
        ours = " / ".join(f"{100 * run.scores[metric]:.1f}" for metric in ("acc", "nmi"))
        where = [f"`{run.method}`", f"`{run.dataset}`", given, f"{run.rate:g}"]
        rows.append([*where, ours, f"{acc:.1f} / {nmi:.1f}", f"{source:.0f}"])
    return table(["Method", "Dataset", "Set", "Rate", "Ours", "Published", "Source"], rows, 3)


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


def tuned_settings():
    acc, tunings = means_of("tuning/trials")["acc"].unstack("method"), read_tunings(TUNING)

    def row(name):
        tuning = tunings[name]
        both = acc[[f"{name}@trial1", f"{name}@trial{tuning.trial}"]].dropna()
        setting = describe_params(json.dumps(tuning.params))
        return [f"`{name}`", setting, str(tuning.trials), *(f"{100 * x:.1f}" for x in both.mean())]

    header = ["Method", "Winning setting", "Trials", "ACC under `fast`", "ACC of the winner"]
    return table(header, [row(method.name) for method in ALL_RECORDS], 2)


def near_chance():
    runs, tunings = runs_of("tuning/trials"), read_tunings(TUNING)
    floor = runs.groupby("dataset")["largest_class"].max()
    acc = runs.pivot(index="dataset", columns="method", values="acc")
    won = {name: acc[f"{name}@trial{tuning.trial}"] for name, tuning in tunings.items()}
    behind_front = runs[runs["params"].map(lambda text: json.loads(text)["front"] == "pca")]
    best = behind_front.groupby(["base_method", "dataset"])["acc"].max()
    rows = []
    for name, own in won.items():
        for dataset in floor.index[(won["mean-kmeans"] - floor > 0.2) & (own - floor < 0.15)]:
            scores = floor[dataset], won["mean-kmeans"][dataset], own[dataset], best[name, dataset]
            rows.append([f"`{name}`", f"`{dataset}`", *(f"{100 * x:.0f}" for x in scores)])
    header = ["Method", "Dataset", "One cluster", "`mean-kmeans`", "Winner", "Best behind `pca`"]
    return table(header, rows, 2)


def step_budgets():
    def shown(value, form):
        return "" if pd.isna(value) else form.format(value)

    budgets = runpy.run_path(str(ROOT / "benchmarks/step_budgets.py"))["budgets"](TUNING)
    rows = [
        [
            f"`{name}`",
            *(shown(own[factor], "{:.1f}") for factor in (1, 4, 16)),
            f"{own['factor']}×" + ", held back" * own["held_back"],
            shown(own["seconds"], "{:.0f} s"),
        ]
        for name, own in budgets.iterrows()
    ]
    header = ["Method", "ACC at 1×", "At 4×", "At 16×", "Steps under `tuned`", "CPU on Scene-15"]
    return table(header, rows, 1)


@cache
def inflation_pairs():
    return pd.read_csv(ROOT / "docs/inflation-runs/inflation.details.csv")


@cache
def inflation_gains():
    return gains.summary(inflation_pairs())


def gain(row, metric):
    """In points, with the margin of its interval."""
    return f"{100 * row[metric]:z.1f} ± {100 * (row[f'{metric}_high'] - row[metric]):.1f}"


def inflation_overall():
    pairs, summary = inflation_pairs().dropna(subset="acc_habit"), inflation_gains()
    pooled = summary[summary["family"] == gains.ALL].set_index("habit")

    def row(habit):
        own, mean = pairs[pairs["habit"] == habit], pooled.loc[habit]
        counts = own["method"].nunique(), mean["datasets"]
        changed = f"{100 * (own['acc'] != own['acc_habit']).mean():.0f} %"
        scores = [gain(mean, metric) for metric in habits.METRICS]
        return [habit.capitalize(), *map(str, counts), changed, *scores, f"{mean['places']:.0f}"]

    header = ["Habit", "Methods", "Datasets", "Pairs that differ", "ACC", "NMI", "Places"]
    return table(header, map(row, pooled.index), 1)


def inflation_climb():
    ranking, summary = gains.fair_ranking(inflation_pairs()), inflation_gains()
    choosing = summary["habit"].isin([habits.SETTING, habits.SEED, habits.EPOCH])
    total = summary[choosing & (summary["family"] == gains.ALL)]["acc"].sum()
    place = ranking.index.get_loc(gains.middle(ranking)) + 1
    return (
        f"Ranked by mean ACC on the study's fair runs, neighbours among the {len(ranking)} methods "
        f"lie a median of **{-100 * ranking.diff().median():.1f} points** apart. The best setting, "
        f"seed and epoch sum to **{100 * total:.1f} points**, which would take the method in place "
        f"{place} to place {place - gains.climb(ranking, gains.ALL, total):.0f}."
    )


def inflation_by_method(metric):
    summary = inflation_gains()
    cells = summary.assign(text=[gain(row, metric) for _, row in summary.iterrows()])
    cells = cells.pivot(index=["family", "method"], columns="habit", values="text").fillna("")
    rows = [
        [label, *cells.loc[(family, name), list(habits.HABITS)]]
        for family, records in FAMILIES.items()
        for name, label in [
            (gains.ALL, f"**{family}**"),
            *((r.name, f"`{r.name}`") for r in records),
        ]
        if (family, name) in cells.index
    ]
    return table([metric.upper(), *(habit.capitalize() for habit in habits.HABITS)], rows, 1)


def fit_times():
    def seconds(method, board, preset, dataset):
        mean = means_of(board, preset, "cpu_seconds").get((method, dataset, 0.5))
        return "" if mean is None else f"{mean:.{0 if mean >= 10 else 2}f} s"

    sources = [("quick", "fast", "noisy-digits"), ("paper", "paper", "landuse-21")]
    rows = [[f"`{m.name}`", *(seconds(m.name, *each) for each in sources)] for m in ALL_RECORDS]
    return table(["Method", "`fast` on `noisy-digits`", "`paper` on `landuse-21`"], rows, 1)


def leaderboards():
    def some(values, noun):
        names = sorted(set(values))
        return ", ".join(names) if len(names) <= 3 else f"{len(names)} {noun}"

    def row(board, preset, runs):
        return [
            f"[{board}]({board}/leaderboard.md)",
            preset,
            some(runs["method"], "methods"),
            some(runs["dataset"], "datasets"),
            some(runs["masking"], "maskings"),
            ", ".join(f"{rate:g}" for rate in sorted(runs["rate"].unique())),
            seeds_per_cell(runs),
        ]

    rows = [row(b.name, *part) for b in BOARDS for part in runs_of(b.name).groupby("preset")]
    header = ["Leaderboard", "Preset", "Methods", "Datasets", "Masking", "Rates", "Seeds"]
    return table(header, rows, len(header))


def headline():
    [section] = sections_of(runs_of("arena"))
    overall, _, unflawed = section.rankings
    header, rows, *_ = ranking_table(overall)
    kept = [[markdown_safe(str(cell)) for cell in row] for row in [header, *rows[:TOP]]]
    common, leaders = overall.common_cells(), overall.methods.index[:TOP]
    seeds = seeds_per_cell(common.runs)
    caption = f"The first {TOP} of {len(rows)} methods, over {extent(overall.runs)}, with {seeds}:"
    notes = zip(
        marks.caveats(overall.runs).values(), marks.caveat_remarks(overall.runs), strict=True
    )
    tests = paired_tests(common.dataset_means(overall.metrics[0]), leaders[0])
    is_beaten = (tests["holm"] < ALPHA) & (tests["side"] > 0)
    first_three = unflawed.methods["rating"][:3].items()
    remarks = [
        f"Among the {len(common.methods)} methods that take any number of views, the lead of "
        f"{leaders[0]} in ACC is significant against all but: "
        f"{', '.join(tests.index[~is_beaten]) or 'none'} "
        "(Wilcoxon's test, with Holm's correction). The same runs chose the leader, which "
        "flatters it.",
        f"Without the {len(unflawed.flawed)} datasets that have a known flaw, the first three are "
        f"{', '.join(f'{name} ({rating:.0f})' for name, rating in first_three)}.",
        *(note for methods, note in notes if leaders.isin(methods).any()),
    ]
    bullets = "\n".join(f"- {markdown_safe(remark)}" for remark in remarks)
    return f"{caption}\n\n{table(kept[0], kept[1:], 2)}\n\n{bullets}"


def flags():
    def row(name, flag):
        spelt = "--param" if name == "params" else f"--{name.replace('_', '-')}"
        usage = f"{spelt} {flag['metavar']}".strip().replace("|", r"\|")
        return [f"`{usage}`", flag["help"][0].upper() + flag["help"][1:]]

    return table(["Flag", "Meaning"], [row(n, f) for n, f in FLAGS.items() if n != "reading"], 2)


def columns():
    rows = [[f"`{name}`", column.metadata["meaning"]] for name, column in COLUMNS.items()]
    return table(["Column", "Meaning"], rows, 2)


BLOCKS = {
    "baseline-differences": baseline_differences,
    "columns": columns,
    "completer-presets": partial(parameters, "completer", only_changed=True),
    "completer-reproduction": completer_reproduction,
    "downloaded-datasets": partial(datasets, downloaded.RECORDS),
    "embedded-datasets": partial(datasets, embedded.RECORDS),
    "held-out-datasets": partial(datasets, held_out.RECORDS),
    "fit-times": fit_times,
    "flags": flags,
    "fusion-parameters": partial(parameters, "fusion-penalty"),
    "fusion-results": fusion_results,
    "headline": headline,
    "inflation-acc": partial(inflation_by_method, "acc"),
    "inflation-climb": inflation_climb,
    "inflation-nmi": partial(inflation_by_method, "nmi"),
    "inflation-overall": inflation_overall,
    "leaderboards": leaderboards,
    "methods": methods,
    "near-chance": near_chance,
    "recent-methods": recent_methods,
    "step-budgets": step_budgets,
    "tuned-settings": tuned_settings,
}


def filled(text, blocks=BLOCKS):
    """The text, with each of its blocks written afresh."""
    result, *parts = START.split(text)
    for name, rest in zip(parts[::2], parts[1::2], strict=True):
        if name not in blocks:
            raise ValueError(f"Unknown block {name!r}. Choose from: {', '.join(blocks)}.")
        if END not in rest:
            raise ValueError(f"Block {name!r} has no {END}.")
        result += f"<!-- generated: {name} -->\n{blocks[name]()}\n\n{rest[rest.index(END) :]}"
    return result


def draw_inflation(path):
    figure_of(inflation_gains()).savefig(path, dpi=110, metadata={"Software": None})


def read(page):
    return (ROOT / page).read_text("utf-8")


def generated(page):
    return filled(read(page))


_DOCS = [f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md"))]
PAGES = [p for p in ["README.md", "leaderboards/README.md", *_DOCS] if START.search(read(p))]

if __name__ == "__main__":
    for board in BOARDS:
        if (rows := with_entries(board)) != runs_file.read(board):
            runs_file.write(board, rows)
        report([board], board)
    draw_inflation(INFLATION_FIGURE)
    for page in PAGES:
        (ROOT / page).write_text(generated(page), "utf-8")
