"""docs/api.md from the docstrings, and docs/cli.md from the command line's own parser."""

import argparse
import inspect
import re
import textwrap
from dataclasses import is_dataclass

import imcbench
from generator.common import table
from imcbench.cli import COMMANDS, _parser

TOPICS = {
    "Benchmarks": ["run", "tune", "reproduce", "Reproduction", "Lab", "Trace"],
    "Your own data": ["cluster", "Clustering", "load_model", "Model", "inspect", "Inspection"],
    "Data": [
        "load",
        "MultiViewData",
        "data_folder",
        "hide",
        "scale",
        "fill",
        "presence",
        "check_views",
    ],
    "Methods": ["estimator", "check", "choose_hardware"],
    "Errors": ["InputError", "NotApplicable"],
}
# The page on hooks describes these.
RECORDS = ["Certificate", "Dataset", "Download", "Layout", "Masking", "Method", "Metric"]
RECORDS += ["Published", "Study", "Suite"]
OTHERS = {
    "hookimpl": "marks a plugin's function as a hook",
    "Array": "is the type of a NumPy array",
    "Views": "is the type of a sequence of arrays, each samples × features, with NaN for gaps",
}
READING = "reading a file or folder"
_SECTION = re.compile(r"^(Args|Attributes|Returns|Raises|Example):\n((?:(?: .*)?\n)+)", re.M)


def api():
    listed = [*(name for names in TOPICS.values() for name in names), *RECORDS, *OTHERS]
    if differing := set(listed) ^ set(imcbench.__all__):
        raise ValueError(f"TOPICS and imcbench.__all__ differ in {sorted(differing)}.")
    parts = []
    for topic, names in TOPICS.items():
        parts += [f"## {topic}", *(_described(name, getattr(imcbench, name)) for name in names)]
    records = ", ".join(f"`{name}`" for name in RECORDS)
    others = "\n".join(f"- `{name}` {meaning}." for name, meaning in OTHERS.items())
    return "\n\n".join([*parts, "## Plugins", f"[Hooks](hooks.md) describes {records}.", others])


def _described(name, code, level=3):
    parts = [f"{'#' * level} `{name}`"]
    if inspect.isfunction(code) or not (is_dataclass(code) or _is_attribute_or_error(code)):
        parts.append(f"```python\n{_signature(name, code)}\n```")
    parts.append(_SECTION.sub(_section, inspect.getdoc(code) + "\n").strip())
    if not _is_attribute_or_error(code):
        inherited = (inspect.getdoc(base) + "\n" for base in code.__mro__[1:-1])
        parts += [_section(match).strip() for doc in inherited for match in _SECTION.finditer(doc)]
        members = {n: m for cls in code.__mro__[-2::-1] for n, m in vars(cls).items()}
        parts += [
            _described(f"{name}.{member_name}", member, level + 1)
            for member_name, member in members.items()
            if not member_name.startswith("_") and _is_documented(member)
        ]
    return "\n\n".join(parts)


def _is_attribute_or_error(code):
    return not inspect.isclass(code) or issubclass(code, Exception)


def _is_documented(member):
    return (inspect.isfunction(member) or isinstance(member, property)) and member.__doc__


def _signature(name, code):
    """Without annotations, which name internal modules."""
    given = inspect.signature(code).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in given if p.name != "self"]
    return textwrap.fill(f"{name}{inspect.Signature(plain)}", 100, subsequent_indent="    ")


def _section(match):
    title, body = match[1], textwrap.dedent(match[2]).strip()
    if title == "Example":
        return f"```pycon\n{body}\n```\n\n"
    if title == "Returns":
        return f"Returns: {' '.join(body.split())}\n\n"
    rows = []
    for item in re.split(r"\n(?=\S)", body):
        names, _, meaning = " ".join(item.split()).partition(": ")
        rows.append([", ".join(f"`{name}`" for name in names.split(", ")), _cell(meaning)])
    heading = {"Args": "Argument", "Attributes": "Attribute"}.get(title, title)
    return f"{table([heading, 'Meaning'], rows, 2)}\n\n"


def cli():
    [commands] = (a.choices for a in _parser()._actions if a.choices)
    overview = [[f"[`{name}`](#imcbench-{name})", commands[name].description] for name in COMMANDS]
    parts, reading = [table(["Command", "Purpose"], overview, 2)], []
    for name in COMMANDS:
        command = commands[name]
        groups = {group.title: group._group_actions for group in command._action_groups}
        own = [
            action for title, actions in groups.items() if title != READING for action in actions
        ]
        parts += [f"## `imcbench {name}`", command.description, _flags(own)]
        parts += [command.epilog] if command.epilog else []
        if READING in groups:
            reading = groups[READING]
            parts.append("It also takes the [flags for reading](#flags-for-reading).")
    return "\n\n".join([*parts, "## Flags for reading", _flags(reading)])


def _flags(actions):
    def row(action):
        value = action.metavar or "|".join(action.choices or [action.dest.upper()])
        usage = " ".join([*action.option_strings, *[value] * (action.nargs != 0)])
        required = " (required)" * bool(action.option_strings and action.required)
        return [_cell(f"`{usage}`"), _cell((action.help or "").replace("%%", "%")) + required]

    shown = (action for action in actions if not isinstance(action, argparse._HelpAction))
    return table(["Argument", "Meaning"], map(row, shown), 2)


def _cell(text):
    return text.replace("|", r"\|")
