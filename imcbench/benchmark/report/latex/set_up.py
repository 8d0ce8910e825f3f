"""The paragraph that says how the experiments were run."""

from collections.abc import Iterator

from imcbench.benchmark.report.latex.citations import Citations
from imcbench.benchmark.report.latex.typesetting import breakable
from imcbench.benchmark.report.protocol import FAIRNESS, PRESETS, STABILITY, how_methods_ran
from imcbench.benchmark.report.ranking_blocks import seeds_per_cell
from imcbench.benchmark.report.sections import Section
from imcbench.benchmark.results.display_names import describe_params
from imcbench.text import joined


def caption_opening(section: Section) -> str:
    runs = section.runs
    sentences = [
        f"{section.title}, masking {joined(runs['masking'].unique())}, {seeds_per_cell(runs)}.",
        FAIRNESS,
        PRESETS.get(section.preset, ""),
        *[STABILITY] * section.stability,
    ]
    return breakable(" ".join(sentences))


def set_up(section: Section, focus: str, names: Citations, suffix: str) -> str:
    runs = section.runs
    methods = joined(map(names.method, section.methods))
    datasets = joined(map(names.dataset, sorted(runs["dataset"].unique())))
    rates = [f"{rate:g}" for rate in sorted(runs["rate"].unique())]
    processors = list(runs["processor"][~runs["elsewhere"] & (runs["status"] == "ok")].unique())
    plain = [
        f"The missing {'rates are' if rates[1:] else 'rate is'} {joined(rates)}.",
        how_methods_ran([section]),
        *_parameters(section, focus, names),
        "Some rows are published runs on the same data and masks." * bool(runs["borrowed"].any()),
        f"Our fits ran on one thread each, on {joined(processors)}." * all(processors or [""]),
    ]
    metrics = breakable(joined(metric.name.upper() for metric in section.metrics))
    return (
        f"\\paragraph{{Set-up{f' ({breakable(section.label)})' * bool(suffix)}.}}\n"
        f"With the benchmark {names.imcbench()}, we run {methods} on {datasets}.\n"
        f"{breakable(' '.join(plain))}"
    ) + f"\nTable~\\ref{{tab:main{suffix}}} gives {metrics}." * bool(metrics)


def _parameters(section: Section, focus: str, names: Citations) -> Iterator[str]:
    """A sentence for each setting of the focus method. A suite may set one per dataset."""
    runs = section.runs[(section.runs["method"] == focus) & ~section.runs["external"]]
    settings = runs[runs["status"] != "skipped"].groupby("params")["dataset"].unique()
    for params, datasets in settings.items():
        where = f" on {joined(sorted(names.datasets[d] for d in datasets))}" * (len(settings) > 1)
        values = describe_params(str(params))
        setting = f"{values}, and otherwise its defaults" if values else "its defaults"
        yield f"{names.shown[focus]} runs{where} with {setting}."
