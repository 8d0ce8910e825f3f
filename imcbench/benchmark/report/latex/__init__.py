"""An experiments section in two columns: leaderboard.tex, leaderboard.bib and vector figures."""

import unicodedata
from collections.abc import Iterator, Sequence

from imcbench.benchmark.report.blocks import Picture, pictures_among
from imcbench.benchmark.report.kept_studies import KeptStudy
from imcbench.benchmark.report.latex import tables
from imcbench.benchmark.report.latex.citations import Citations
from imcbench.benchmark.report.latex.narrowing import for_shown_methods, with_a_result
from imcbench.benchmark.report.latex.set_up import set_up
from imcbench.benchmark.report.latex.typesetting import breakable, typeset
from imcbench.benchmark.report.page import PARTIAL, commands
from imcbench.benchmark.report.rate_curves import rate_curves, rate_panels
from imcbench.benchmark.report.sections import Section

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
    sections = with_a_result(sections)
    names, files = Citations(sections), dict[str, str | bytes | Picture]()
    words, floating = [PARTIAL] * partial, list[str]()
    for number, section in enumerate(sections):
        own, suffix = section.focus(focus), f"-{number + 1}" * (number > 0)
        main, ablation = _main_and_ablation(section, own)
        chosen_by_score = own != focus and not section.runs["borrowed"].any()
        floating += tables.tables(main, ablation, own, chosen_by_score, names, suffix)
        panels = rate_panels(main, names.datasets)
        panels = {title: p.rename(columns=names.shown, level=1) for title, p in panels.items()}
        order = [names.shown[method] for method in [own, *main.methods]]
        pictures = pictures_among(rate_curves(main, panels, order, f"rates{suffix}"), "pdf")
        files |= pictures
        for path, picture in pictures.items():
            floating.append(typeset("figure", path, breakable(picture.caption), picture.name))
        words.append(set_up(main, own, names, suffix))
    for study in studies:
        files[path := f"studies/{study.stem}.pdf"] = study.path("pdf").read_bytes()
        floating.append(typeset("figure", path, breakable(study.caption), study.stem, study.inches))
    own_commands = for_shown_methods([*earlier_commands, *commands(sections)], sections)
    if lines := [*own_commands, *(study.command for study in studies)]:
        words.append(typeset("commands", map(breakable, dict.fromkeys(lines))))
    body = "\n\n".join([*words, *floating, *[typeset("references")] * bool(names.cited)])
    n_floats = body.count("end{table") + body.count("end{figure")
    text = typeset("document", body, n_floats, _stand_ins(body + names.bibliography()))
    return {"leaderboard.tex": f"{text}\n", "leaderboard.bib": names.bibliography(), **files}


def _main_and_ablation(section: Section, focus: str) -> tuple[Section, Section | None]:
    """The focus method's variants leave the main table, and get one of their own."""
    runs = section.runs
    family = runs["base_method"] == runs["base_method"][runs["method"] == focus].iloc[0]
    variants = family & (runs["method"] != focus) & (runs["given_method"] != runs["base_method"])
    if runs["method"][family].nunique() == 1:
        return section, None
    return section.of(runs[~variants]), section.of(runs[family])


def _stand_ins(text: str) -> Iterator[tuple[str, str, str]]:
    """pdflatex stops at a letter that it lacks. It gets Greek ones, and the code of any other."""
    for letter in sorted(letter for letter in set(text) if ord(letter) > 127):
        *kind, name = unicodedata.name(letter, "?").lower().replace("lamda", "lambda").split()
        name = name.title() if "capital" in kind else name
        is_greek = kind[:1] == ["greek"] and name in _GREEK.split()
        code = f"{ord(letter):04X}"
        yield letter, code, rf"\ensuremath{{\{name}}}" if is_greek else f"[U+{code}]"
