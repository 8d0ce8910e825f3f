"""An experiments section in two columns: leaderboard.tex, leaderboard.bib and vector figures."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from imcbench.benchmark.report.blocks import Picture
from imcbench.benchmark.report.kept_studies import KeptStudy
from imcbench.benchmark.report.latex import floats, tables
from imcbench.benchmark.report.latex.citations import Citations
from imcbench.benchmark.report.latex.set_up import commands_block, set_up
from imcbench.benchmark.report.page import PARTIAL, commands
from imcbench.benchmark.report.rate_curves import rate_panels, rate_pictures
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


def paper_files(
    sections: Sequence[Section],
    partial: bool,
    focus: str | None,
    studies: Sequence[KeptStudy],
    earlier_commands: Sequence[str],
) -> dict[str, str | bytes | Picture]:
    """The content of each file, by its path in the leaderboard's folder."""
    names, files = Citations(sections), dict[str, str | bytes | Picture]()
    words, floating = [_OPENING, *[PARTIAL] * partial], list[str]()
    for number, section in enumerate(sections):
        own, suffix = section.focus(focus), f"-{number + 1}" * (number > 0)
        main, ablation = _main_and_ablation(section, own)
        chosen_by_score = own != focus and not section.runs["borrowed"].any()
        floating += tables.tables(main, ablation, own, chosen_by_score, names, suffix)
        for picture in _rate_curves(main, own, names.shown, f"rates{suffix}"):
            files[path := picture.path("pdf")] = picture
            floating.append(floats.figure(path, floats.breakable(picture.caption), picture.name))
        words.append(set_up(main, names, suffix))
    for study in studies:
        files[path := f"studies/{study.stem}.pdf"] = study.pdf.read_bytes()
        caption = floats.breakable(study.caption)
        floating.append(floats.figure(path, caption, study.stem, study.inches))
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
    section: Section, focus: str, shown: Mapping[str, str], name: str
) -> Iterator[Picture]:
    """With the methods' names as they are `shown` in the paper."""
    panels = {t: p.rename(columns=shown, level="method") for t, p in rate_panels(section).items()}
    return rate_pictures(section, panels, [shown[m] for m in section.methods_from(focus)], name)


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
