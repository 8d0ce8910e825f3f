"""Writes the committed leaderboards from their runs and submissions, and what the docs generate.

    python docs/generate.py

A block is the text between a line `<!-- generated: NAME -->` and a line `<!-- end -->`, in any
page. `BLOCKS` maps each name to the function that writes it. The tests fail if running this would
change anything.
"""

import re
from functools import partial

from generator.arena import headline, seen_and_unseen
from generator.budgets import paper_budgets, sliding_presets
from generator.catalogue import certificates, columns, datasets, methods, parameters
from generator.common import BOARDS, ROOT
from generator.inflation import INFLATION_FIGURE, draw_inflation, inflation_climb, inflation_overall
from generator.leaderboards import leaderboards, write_leaderboard
from generator.reference import api, cli
from generator.reproductions import (
    baseline_differences,
    completer_reproduction,
    fit_times,
    fusion_results,
    recent_methods,
)
from generator.tuning import near_chance, step_budgets, tuned_settings
from imcbench_plugins.datasets.records import downloaded, embedded, first_arena, second_arena

START = re.compile(r"^<!-- generated: (\S+) -->\n", re.M)
END = "<!-- end -->"

BLOCKS = {
    "api": api,
    "baseline-differences": baseline_differences,
    "certificates": certificates,
    "cli": cli,
    "columns": columns,
    "completer-presets": partial(parameters, "completer", only_changed=True),
    "completer-reproduction": completer_reproduction,
    "downloaded-datasets": partial(datasets, downloaded.RECORDS),
    "embedded-datasets": partial(datasets, embedded.RECORDS),
    "first-arena-datasets": partial(datasets, first_arena.RECORDS),
    "second-arena-datasets": partial(datasets, second_arena.RECORDS),
    "fit-times": fit_times,
    "fusion-parameters": partial(parameters, "fusion-penalty"),
    "fusion-results": fusion_results,
    "headline": headline,
    "inflation-climb": inflation_climb,
    "inflation-overall": inflation_overall,
    "leaderboards": leaderboards,
    "methods": methods,
    "near-chance": near_chance,
    "paper-budgets": paper_budgets,
    "recent-methods": recent_methods,
    "seen-and-unseen": seen_and_unseen,
    "sliding-presets": sliding_presets,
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


def read(page):
    return (ROOT / page).read_text("utf-8")


def generated(page):
    return filled(read(page))


_DOCS = [f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md"))]
PAGES = [p for p in ["README.md", "leaderboards/README.md", *_DOCS] if START.search(read(p))]

if __name__ == "__main__":
    for board in BOARDS:
        write_leaderboard(board)
    draw_inflation(INFLATION_FIGURE)
    for page in PAGES:
        (ROOT / page).write_text(generated(page), "utf-8")
