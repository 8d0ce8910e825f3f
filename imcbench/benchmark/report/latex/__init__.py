"""An experiments section in two columns: leaderboard.tex, leaderboard.bib and vector figures."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from imcbench.benchmark.report import figures
from imcbench.benchmark.report.kept_studies import KeptStudy
from imcbench.benchmark.report.latex import floats, tables
from imcbench.benchmark.report.latex.citations import Citations
from imcbench.benchmark.report.latex.set_up import commands_block, set_up
from imcbench.benchmark.report.page import PARTIAL, commands
from imcbench.benchmark.report.sections import Section

_PREAMBLE = r"""% Generated from runs.csv by imcbench. The floats need booktabs and graphicx.
\documentclass[twocolumn]{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{} % outline fonts, which publishers ask for
\usepackage[textwidth=7in,textheight=9in]{geometry}
\usepackage{booktabs,graphicx}
\setlength{\emergencystretch}{3em}"""
_OPENING = r"\suppressfloats[t]\section{Experiments}"
_BIBLIOGRAPHY = "\\clearpage\n\\bibliographystyle{plain}\n\\bibliography{leaderboard}"
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_DATASETS_PER_FIGURE = 16


def paper_files(
    sections: Sequence[Section],
    partial_board: bool,
    focus: str | None,
    studies: Sequence[KeptStudy],
    earlier_commands: Sequence[str],
) -> dict[str, str | bytes]:
    """The content of each file, by its path in the leaderboard's folder."""
    names, files = Citations(sections), dict[str, str | bytes]()
    words, floating = [_OPENING, *[PARTIAL] * partial_board], list[str]()
    for number, section in enumerate(sections):
        own, suffix = section.focus(focus), f"-{number + 1}" * (number > 0)
        main, ablation = _main_and_ablation(section, own)
        chosen_by_score = own != focus and not section.runs["borrowed"].any()
        floating += tables.tables(main, ablation, own, chosen_by_score, names, suffix)
        for label, caption, picture, inches in _rate_curves(main, own, names, suffix):
            files[path := f"figures/{label}.pdf"] = picture
            floating.append(floats.figure(path, inches, caption, label))
        words.append(set_up(main, names, suffix))
    for study in studies:
        files[path := f"studies/{study.stem}.pdf"] = study.pdf.read_bytes()
        caption = floats.breakable(study.caption)
        floating.append(floats.figure(path, study.inches, caption, study.stem))
    words += commands_block([*earlier_commands, *commands(sections), *(s.command for s in studies)])
    references = [_BIBLIOGRAPHY] * bool(names.cited)
    body = "\n\n".join([*words, *floating, *references])
    room = rf"\extrafloats{{{body.count('end{table') + body.count('end{figure')}}}"
    preamble = "\n".join([_PREAMBLE, room, *_letters_beyond_latin(body + names.bibliography())])
    return {
        "leaderboard.tex": f"{preamble}\n\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n",
        "leaderboard.bib": names.bibliography(),
        **files,
    }


def _main_and_ablation(section: Section, focus: str) -> tuple[Section, Section | None]:
    """The focus method's variants leave the main table, and get one of their own."""
    runs = section.runs
    family = runs["base_method"] == runs["base_method"][runs["method"] == focus].iloc[0]
    variants = family & (runs["method"] != focus) & (runs["given_method"] != runs["base_method"])
    if runs["method"][family].nunique() == 1:
        return section, None
    return section.of(runs[~variants]), section.of(runs[family])


def _rate_curves(
    section: Section, focus: str, names: Citations, suffix: str
) -> Iterator[tuple[str, str, bytes, float]]:
    """The label, caption, file and height of each figure."""
    for metric in section.leading:
        panels: dict[str, pd.DataFrame] = {}
        several = section.runs["masking"].nunique() > 1
        for (dataset, masking), cells in section.means[metric.name].groupby(["dataset", "masking"]):
            means = cells.droplevel(["dataset", "masking"]).unstack().rename(columns=names.shown)
            if (means.count() > 1).any():
                panels[f"{dataset}, {masking}" if several else str(dataset)] = means
        order = [names.shown[method] for method in dict.fromkeys([focus, *section.methods])]
        caption = floats.breakable(
            f"Mean {metric.name.upper()} against the missing rate ({section.title.lower()})."
            + " The other methods are grey." * (len(order) > figures.NAMED_CURVES)
        )
        for part, group in enumerate(floats.even_groups(list(panels), _DATASETS_PER_FIGURE)):
            chosen = {title: panels[title] for title in group}
            picture, inches = figures.pdf(partial(figures.rate_panels, chosen, order, metric))
            yield f"rates{suffix}{f'-part-{part + 1}' * (part > 0)}", caption, picture, inches


def _letters_beyond_latin(text: str) -> Iterator[str]:
    """pdflatex stops at a letter that it lacks. It gets Greek ones, and the code of any other."""
    for letter in sorted(letter for letter in set(text) if ord(letter) > 127):
        *kind, name = unicodedata.name(letter, "?").lower().replace("lamda", "lambda").split()
        name = name.title() if "capital" in kind else name
        is_greek = kind[:1] == ["greek"] and name in _GREEK.split()
        stand_in = rf"\ensuremath{{\{name}}}" if is_greek else f"[U+{ord(letter):04X}]"
        yield (
            rf"\ifdefined\DeclareUnicodeCharacter\ifcsname u8:\detokenize{{{letter}}}\endcsname"
            rf"\else\DeclareUnicodeCharacter{{{ord(letter):04X}}}{{{stand_in}}}\fi\fi"
        )
