"""The paper's tables: the main one, the ablation, the ranking, the run times and the tests."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from imcbench.benchmark.report import marks, ranking_blocks
from imcbench.benchmark.report.blocks import Aside, Number, Table, even_groups
from imcbench.benchmark.report.latex.citations import Citations
from imcbench.benchmark.report.latex.set_up import caption_opening
from imcbench.benchmark.report.latex.typesetting import Part, breakable, typeset
from imcbench.benchmark.report.ranking import INCOMPLETE, LARGE, SMALL, TWO_VIEWS, UNFLAWED
from imcbench.benchmark.report.score_blocks import cell_scores, failure, seconds
from imcbench.benchmark.report.scores import scores_of, sign
from imcbench.benchmark.report.sections import Section
from imcbench.benchmark.report.significance import ALPHA, seed_tests
from imcbench.benchmark.results.display_names import describe_params
from imcbench.benchmark.results.schema import CASE
from imcbench.text import latex_safe

_SCORES_ACROSS, _TIMES_ACROSS = 12, 10
_SCOPE_LABELS = {"": "", TWO_VIEWS: "-two-views", UNFLAWED: "-unflawed"}
_SCOPE_LABELS |= {LARGE: "-large", SMALL: "-small", INCOMPLETE: "-incomplete"}
_SIGNS = {1: r"$^{\bullet}$", -1: r"$^{\circ}$"}  # the focus method is better, or worse
_HIGHLIGHTS = {1.0: r"\textbf{%s}", 2.0: r"\underline{%s}"}  # by place
_HOW_TO_READ = (
    r"Percentages: mean $\pm$ standard deviation over the seeds. "
    r"\textbf{Best} and \underline{second best}; --: not run."
)


def tables(
    main: Section,
    ablation: Section | None,
    focus: str,
    chosen_by_score: bool,
    names: Citations,
    suffix: str,
) -> Iterator[str]:
    """`suffix` keeps apart the labels of several presets."""
    if main.metrics:
        yield _scores(main, focus, names, caption_opening(main), chosen_by_score, f"main{suffix}")
    if ablation and ablation.metrics:
        opening = breakable(" ".join(_variants(ablation, focus, names)))
        yield _scores(ablation, focus, names, opening, False, f"ablation{suffix}")
    for ranking in main.rankings:
        scope = _SCOPE_LABELS[ranking.scope] + suffix
        title = f"{ranking_blocks.title(ranking)}, {main.title.lower()}."
        blocks = ranking_blocks.ranking_with_remarks(ranking)
        yield from _from_blocks([title, *blocks], names, f"ranking{scope}")
        tests = ranking_blocks.tests(ranking, "", None if chosen_by_score else focus)
        yield from _from_blocks(list(tests), names, f"tests{scope}")
    yield _times(main, focus, names, f"times{suffix}")


def _scores(
    section: Section, focus: str, names: Citations, opening: str, flattered: bool, label: str
) -> str:
    """Methods in rows, datasets × metrics in columns, and a block for each rate."""
    signs, width = _significance(section, focus), len(section.metrics)
    texts = {
        cell: _cell(scores, section.cells[cell], [signs.get((*cell, m)) for m in section.metrics])
        for cell, scores in cell_scores(section).items()
    }
    cases = section.runs[["masking", "rate"]].drop_duplicates().sort_values(["masking", "rate"])
    several_maskings, not_run, parts = cases["masking"].nunique() > 1, ["--"] * width, []
    methods = {method: names.method(method) for method in _focus_last(section, focus)}
    datasets = sorted(section.runs["dataset"].unique())
    for group in even_groups(datasets, max(1, _SCORES_ACROSS // width)):
        blocks = []
        for masking, rate in cases.to_numpy():
            rows = [
                [name, *(t for d in group for t in texts.get((d, masking, rate, m), not_run))]
                for m, name in methods.items()
            ]
            heading = f"Missing rate {rate:g}" + f", masking {masking}" * several_maskings
            blocks.append((latex_safe(heading), [r for r in rows if set(r[1:]) != {"--"}]))
        header = ["Method", *[latex_safe(m.name.upper()) for m in section.metrics] * len(group)]
        parts.append(Part("l" * len(header), header, blocks, list(map(names.dataset, group))))
    own = breakable(names.shown[focus])
    tested = (
        f"{_SIGNS[1]}/{_SIGNS[-1]}: {own} is better/worse in that cell, by a paired $t$-test over "
        f"the seeds at the {100 * ALPHA:g}\\,\\% level, with Holm's correction over the other "
        "methods." + f" {own} was chosen for leading these same runs." * flattered
    )
    remarks = section.metric_remarks() + marks.legend(section.runs)
    remarks += marks.caveat_remarks(section.runs)
    caption = [opening, _HOW_TO_READ, *[tested] * bool(signs), *map(breakable, remarks)]
    return typeset("table", parts, " ".join(caption), label, narrow_up_to=4)


def _significance(section: Section, focus: str) -> dict[tuple[Any, ...], int]:
    """By cell and metric, 1 where the focus method is better beyond chance, and -1 where worse."""
    signs: dict[tuple[Any, ...], int] = {}
    scores = scores_of(section.runs, section.ranked)
    scores = scores.set_index(section.runs["seed"], append=True)
    for metric in section.ranked:
        for case, by_seed in (scores[metric.name].unstack("method") * sign(metric)).groupby(CASE):
            found = seed_tests(by_seed, focus).items()
            signs |= {(*case, rival, metric): side for rival, side in found}
    return signs


def _cell(scores: list[Number], counts: Mapping[str, int], signs: list[int | None]) -> list[str]:
    texts = []
    for score, side in zip(scores, signs, strict=True):
        text = _HIGHLIGHTS.get(score.place, "%s") % latex_safe(score.text)
        text += rf"{{\tiny$\pm${score.spread}}}" if score.spread else ""
        texts.append(failure(counts) or text + _SIGNS.get(side or 0, ""))
    if letters := marks.letters(counts):
        texts[0] += rf"\textsuperscript{{{letters}}}"
    return texts


def _variants(section: Section, focus: str, names: Citations) -> Iterator[str]:
    """A sentence for each variant, with the parameters in which it differs from the focus."""
    yield f"{names.shown[focus]} and its variants."
    firsts = section.runs.groupby("method")[["common_params", "params"]].first()
    settings = {m: json.loads(common or own or "{}") for m, (common, own) in firsts.iterrows()}
    for method in _focus_last(section, focus)[:-1]:
        own, usual = settings[method], settings[focus]
        changed = {k: own.get(k, "default") for k in usual | own if own.get(k) != usual.get(k)}
        if changed:
            yield f"{names.shown[method]}: {describe_params(json.dumps(changed))}."


def _times(section: Section, focus: str, names: Citations, label: str) -> str:
    finished = section.runs[section.runs["status"] == "ok"].dropna(subset="cpu_seconds")
    means = finished.groupby(["method", "dataset"])[["cpu_seconds", "elsewhere"]].mean()
    texts = {cell: latex_safe(seconds(*values).text) for cell, values in means.iterrows()}
    timed = set(finished["method"].unique())
    methods = [method for method in _focus_last(section, focus) if method in timed]
    parts = []
    for group in even_groups(sorted(finished["dataset"].unique()), _TIMES_ACROSS):
        rows = [[names.method(m), *(texts.get((m, d), "--") for d in group)] for m in methods]
        header = ["Method", *(latex_safe(names.datasets[dataset]) for dataset in group)]
        parts.append(Part("l" + "r" * len(group), header, [("", rows)]))
    caption = f"CPU time of one fit on one thread, {section.title.lower()}: the mean over the runs."
    remarks = marks.timing_remarks(finished)
    return typeset("table", parts, breakable(" ".join([caption, *remarks])), label)


def _from_blocks(blocks: Sequence[Any], names: Citations, label: str) -> Iterator[str]:
    """The table among these blocks, if there is one, with the paragraphs as its caption."""
    paragraphs = [b for b in blocks if isinstance(b, str) and not isinstance(b, Aside)]
    for source in (block for block in blocks if isinstance(block, Table)):
        named = source.left - 1
        rows = [[latex_safe(str(item)) for item in items] for items in source.rows]
        for texts, items in zip(rows, source.rows, strict=True):
            texts[named] = names.method(str(items[named]))
        columns = "l" * source.left + "r" * (len(source.header) - source.left)
        part = Part(columns, list(map(latex_safe, source.header)), [("", rows)])
        yield typeset("table", [part], breakable(" ".join(paragraphs)), label)


def _focus_last(section: Section, focus: str) -> list[str]:
    """Best first, but papers put their own method at the bottom."""
    return sorted(section.methods, key=lambda method: method == focus)
