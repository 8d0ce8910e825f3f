"""Keeps users' text as text in terminals, spreadsheets, Markdown, LaTeX and the names of files."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?")
# An underscore inside a word is no emphasis, so names such as n_clusters stay readable.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "#$%&_{}"},
        # In braces, these cannot be taken for an argument of the line break before them.
        **{sign: f"{{{sign}}}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "†": r"\dag{}",
        "–": "--",
    }
)


def one_line(text: str) -> str:
    return " ".join(text.split())


def joined(words: Iterable[str], last: str = "and") -> str:
    """Such as "a, b and c"."""
    words = list(words)
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def plain_table(
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    left: int = 1,
    form: str = "simple",
    escape: Callable[[str], str] = one_line,
) -> str:
    """A table in one of tabulate's forms. The first `left` columns align left, the others right."""
    from tabulate import tabulate  # slow to import, and workers print no table

    names, *cells = ([escape(str(cell)) for cell in row] for row in [header, *rows])
    align = ["left"] * left + ["right"] * (len(names) - left)
    return tabulate(cells, names, form, disable_numparse=True, colalign=align if cells else None)


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. -5 is none."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def spreadsheet_original(text: str) -> str:
    """Undo `spreadsheet_safe`."""
    return text.removeprefix("'") if _FORMULA.match(text) else text


def markdown_safe(text: str) -> str:
    """Text on one line that Markdown shows as it is, in a table too."""
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(r"\\\g<0>", text)


def latex_safe(text: str) -> str:
    """Text on one line that LaTeX sets as it is. Letters beyond Latin need a Unicode engine."""
    # tabulate's escaping would not do: it leaves |, [ and -- as they are.
    return re.sub("(?<=-)(?=-)", "\0", one_line(text)).translate(_LATEX).replace("\0", "{}")


def slug(text: str) -> str:
    """At most 60 small letters, digits and hyphens. Different texts may give the same."""
    return re.sub("[^a-z0-9]+", "-", text.lower())[:60]


def file_name(text: str) -> str:
    """The text itself if it is plain and short. Otherwise a hash keeps it apart from others."""
    plain = slug(text).strip("-")
    hashed = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]
    return plain if plain == text else f"{plain}_{hashed}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"
