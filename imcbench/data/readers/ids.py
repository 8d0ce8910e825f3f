"""Recognises a column of sample IDs."""

import re

from imcbench.data.readers.numbers import is_number
from imcbench.data.views import Array

_NOUNS = "sample|subject|patient|participant|respondent|specimen|record|case"
_ID_NAME = re.compile(
    rf"(?i:(.*[\W_])?id|id[\W_]\D+|({_NOUNS})([\W_]?(id|no\.?|nr|number|name|code))?"
    r"|identifier|name|barcode)|.*[a-z](ID|Id)"
)


def names_ids(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def holds_ids(cells: Array) -> bool:
    """Whether most cells differ and are text, or are numbers padded like 007."""
    textual = sum(not is_number(cell) for cell in cells if cell) > len(cells) / 2
    padded = all(map(str.isdecimal, cells)) and any(c[0] == "0" and len(c) > 1 for c in cells)
    return (textual or padded) and len(set(cells)) > 0.8 * len(cells)
