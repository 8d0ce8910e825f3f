"""The arena in brief for the README, and its ratings beside those on the development data."""

from functools import cache

from generator.common import ROOT, runs_of, table
from generator.staleness import stale_methods
from generator.tuning import development_ratings, winners_runs
from imcbench.benchmark.report import marks
from imcbench.benchmark.report.ranking import SMALL
from imcbench.benchmark.report.ranking_blocks import extent, ranking_table, seeds_per_cell
from imcbench.benchmark.report.sections import sections_of
from imcbench.benchmark.report.significance import ALPHA, paired_tests
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.schema import CASE
from imcbench.text import markdown_safe

TOP = 6  # methods in the README's table


@cache
def rankings():
    [section] = sections_of(runs_of("arena"))
    return section.rankings


def headline():
    overall, *narrower = rankings()
    header, rows, *_ = ranking_table(overall)
    columns = [i for i, name in enumerate(header) if name != "Note"]  # the remarks name the methods
    kept = [[markdown_safe(str(row[i])) for i in columns] for row in [header, *rows[:TOP]]]
    seeds = seeds_per_cell(overall.runs)
    caption = f"The first {TOP} of {len(rows)} methods, over {extent(overall.runs)}, with {seeds}:"
    bullets = "\n".join(f"- {markdown_safe(remark)}" for remark in remarks(overall))
    first_three = [
        [
            ranking.scope.capitalize(),
            ", ".join(f"{name} ({elo:.0f})" for name, elo in ranking.methods["rating"][:3].items()),
            str(len(ranking.games)),
        ]
        for ranking in narrower
    ]
    by_kind = table(["Only the", "The first three", "Datasets"], first_three, 2)
    return f"{caption}\n\n{table(kept[0], kept[1:], 2)}\n\n{bullets}\n\n{by_kind}"


def remarks(overall):
    common, leaders = overall.common_cells(), overall.methods.index[:TOP]
    leader = common.methods[0]
    tests = paired_tests(common.dataset_means(overall.metrics[0]), leader)
    n_beaten = ((tests["holm"] < ALPHA) & (tests["side"] > 0)).sum()
    yield (
        f"In ACC, {leader} is significantly ahead of {n_beaten} of the {len(tests)} other methods "
        "that take any number of views (Wilcoxon's test, with Holm's correction). The same runs "
        "chose the leader, which flatters it."
    )
    for caveat, methods in marks.caveats(overall.runs).items():
        if shown := ", ".join(leaders[leaders.isin(methods)]):
            yield f"{shown}: {caveat}"
    if stale := stale_methods(runs_file.read(ROOT / "leaderboards/arena")):
        among = ", ".join(leaders[leaders.isin(stale)]) or "none"
        yield (
            f"Out of date: {len(stale)} of the methods have changed since these runs. "
            f"Of those in this table: {among}."
        )


def seen_and_unseen():
    overall, development = rankings()[0], development_ratings(winners_runs())
    [small] = [ranking for ranking in rankings() if ranking.scope == SMALL]
    runs = overall.runs.assign(unscored=overall.runs["status"] != "ok")
    cells = runs.groupby(["method", *CASE])["unscored"].any().groupby("method")

    def row(method, rating):
        # A submission has no rating on the development data.
        seen = development.get(method)
        on_small = small.methods["rating"].get(method)
        return [
            f"`{method}`",
            "–" if seen is None else f"{seen:.0f}",
            f"{rating:.0f}",
            "–" if seen is None else f"{round(rating) - round(seen):+}",
            "–" if on_small is None else f"{on_small:.0f}",
            f"{cells.sum()[method]} of {cells.size()[method]}",
        ]

    header = ["Method", "Development", "Arena", "Change", "Arena, small", "Cells without a score"]
    return table(header, [row(*item) for item in overall.methods["rating"].items()], 1)
