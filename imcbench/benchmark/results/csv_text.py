"""The text of runs.csv: its rows with their line numbers, however a spreadsheet saved them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

# Python's reader ends a row at a carriage return outside quotes, which a message may hold.
_HIDDEN_RETURN = "\ud800"  # no UTF-8 file can hold this character


def to_text(rows: Iterable[Iterable[Any]]) -> str:
    """With line feeds. The writer quotes only the characters of its own line ending."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n").writerows(rows)
    return "".join(f"{line[:-2]}\n" for line in lines)


def separator_of(text: str) -> str:
    """That of the header."""
    return max(",;\t", key=re.split("[\r\n]", text.lstrip(), maxsplit=1)[0].count)


def numbered_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line where it starts. May raise ValueError."""
    separator, hides = separator_of(text), bool(re.match("[^\r]*\n", text) and "\r" in text)
    text = re.sub("\r(?!\n)", _HIDDEN_RETURN, text) if hides else text
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader, line = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True), 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield line, [cell.replace(_HIDDEN_RETURN, "\r") for cell in row] if hides else row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} is cut short, or has a stray quote ({error})") from None
