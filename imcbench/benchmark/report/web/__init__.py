"""Web pages: leaderboard.html, which is one file, and the pages of `site`."""

from typing import Any

import jinja2

from imcbench.text import file_name

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__),
    autoescape=True,
    keep_trailing_newline=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def address(kind: str, name: str) -> str:
    """The site's page of a `method` or `dataset`."""
    return f"{kind}-{file_name(name)}.html"


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values, address=address)
