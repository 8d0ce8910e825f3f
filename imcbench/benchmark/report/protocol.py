"""The protocol in words, for every format."""

from collections.abc import Iterator, Sequence

from imcbench.benchmark.report.blocks import Block, Heading
from imcbench.benchmark.report.marks import MARKS
from imcbench.benchmark.report.sections import Section
from imcbench.data.masks import part_names
from imcbench.plugin import registry
from imcbench.plugin.records import Masking, Metric

FAIRNESS = "All methods get the same data and masks, none sees a label, and the last epoch counts."
PRESETS = {
    "fast": "Preset fast is one setting for all datasets on a small budget, and the methods are "
    "not tuned equally.",
    "tuned": "Under preset tuned, each method has one setting for all datasets, which imcbench "
    "tune chose.",
    "paper": "Preset paper is each method's published configuration.",
}
STABILITY = (
    "These data have no labels. Each score is the agreement of a method's clusters under masking "
    "with its own clusters without it, so it measures stability, not truth. Rate 0 is not ranked."
)
_HOW_TO_READ = [
    "Scores are percentages: mean ± sample standard deviation over the seeds, with the best in "
    "bold. Time is the mean wall-clock time of one fit on one thread, and CPU its processor time. "
    "A ranking gives the CPU time of a fit: the typical one is the geometric mean over the "
    "datasets, and the slowest is the mean on the dataset that took longest.",
    "Two methods play a game in each cell and under each metric that both have, on their means "
    "over the same seeds. A failure, a time-out or a refusal that the method's record does not "
    "declare loses its games, and ranks last on its dataset in the tests. Scores within 1e-6 "
    "(0.0001 points) are a draw. `n/a` means that a finished run has no such score.",
    "The Elo rating is a Bradley–Terry fit to the games, in which each dataset weighs the same. "
    "A lead of 400 means odds of ten to one. Each method also has one draw against a reference "
    "rated 1000. The win rate is the share of its games that a method wins. Mean scores are given "
    "only for the methods that ran in the same cells.",
    "The interval is a bootstrap over the datasets. Datasets are the unit of the tests too: rates "
    "and seeds are not independent.",
    *(f"Note `{name}`: {mark.meaning}." for name, mark in MARKS.items()),
]


def how_methods_ran(sections: Sequence[Section]) -> str:
    given = {masking for section in sections for masking in section.runs["given_masking"].unique()}
    used = {name for masking in given for name in part_names(masking)}
    maskings = [record for name, record in registry.records(Masking).items() if name in used]
    presets = {section.preset for section in sections}
    sentences = [
        *(f"At a given rate of masking {m.name}, {m.summary}." for m in maskings if m.summary),
        FAIRNESS,
        "A method gets shuffled rows with the hidden values erased, and the number of clusters.",
        "Each seed changes both the mask and the model, and none is chosen by its score.",
        *(sentence for preset, sentence in PRESETS.items() if preset in presets),
    ]
    return " ".join(sentences)


def explain_terms(sections: Sequence[Section]) -> str:
    """The metrics that these sections show, and the word cell."""
    records = registry.records(Metric)
    shown = dict.fromkeys(metric for section in sections for metric in section.metrics)
    sentences = [
        f"{metric.name.upper()}: {records[metric.name].summary}; "
        f"{'higher' if metric.higher_is_better else 'lower'} is better."
        for metric in shown
        if metric.name in records and records[metric.name].summary
    ]
    cell = "A cell is one dataset at one missing rate, under one masking, over all seeds."
    return " ".join([cell, *sentences])


def protocol_blocks(sections: Sequence[Section]) -> Iterator[Block]:
    yield from (Heading("Protocol", 2), how_methods_ran(sections), _HOW_TO_READ)
