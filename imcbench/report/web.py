"""leaderboard.html: one page that needs no network. Its script only sorts and hides."""

import re
from collections.abc import Sequence
from importlib.resources import files

from imcbench.report.leaderboard import PROTOCOL, joined, opening, partial_notice, problems
from imcbench.report.overall import overall
from imcbench.report.parts import Part
from imcbench.report.styles import Html
from imcbench.report.tables import published_table, score_header, score_rows


def web_page(parts: Sequence[Part], interrupted: bool, focus: str | None) -> str:
    style = Html()
    blocks = list(partial_notice(parts, style, interrupted))
    for part in parts:
        blocks += opening(part, style)
        blocks += [_scores(part, style), *overall(part, style, focus)]
        blocks += published_table(part, style)
    rules = (re.sub("`(.+?)`", r"<code>\1</code>", style.text(rule)) for rule in PROTOCOL)
    blocks += [*problems(parts, style), "<h2>Protocol</h2>", f"<ul><li>{'<li>'.join(rules)}</ul>"]
    template = (files(__package__) / "web.html").read_text("utf-8")
    return template.replace("<main></main>", f"<main>\n{joined(blocks)}\n</main>")


def _scores(part: Part, style: Html) -> str:
    rows = [
        [style.text(dataset), style.text(masking), f"{rate:g}", style.text(method), *row]
        for (dataset, masking, rate, method), row in score_rows(part, style).items()
    ]
    header = ["Dataset", "Masking", "Rate", "Method", *score_header(part, style)]
    table = style.table(header, rows, left=4)
    return f'<section class="scores" data-metrics="{len(part.metrics)}">{table}</section>'
