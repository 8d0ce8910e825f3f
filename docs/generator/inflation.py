"""The tables and the figure of docs/inflation.md."""

from functools import cache

import pandas as pd

from generator.common import ROOT, table
from imcbench_plugins.studies.inflation import gains, habits
from imcbench_plugins.studies.inflation.study import figure_of

INFLATION_FIGURE = ROOT / "docs/figures/inflation.png"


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


def draw_inflation(path):
    figure_of(inflation_gains()).savefig(path, dpi=110, metadata={"Software": None})
