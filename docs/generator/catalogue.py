"""Tables of the built-in records, and of the columns of runs.csv."""

import imcbench
from generator.common import table
from imcbench.benchmark.results.schema import COLUMNS
from imcbench_plugins.methods.records import ALL_RECORDS
from imcbench_plugins.methods.shared.parameters import parameter_ranges


def datasets(records):
    header = ["Name", "Samples, classes; views and their widths", "Credit", "Terms", "Caveats"]
    width = 5 if any(d.caveats for d in records) else 4
    rows = [[f"`{d.name}`", d.summary, d.credit, d.terms, d.caveats][:width] for d in records]
    return table(header[:width], rows, width)


def methods():
    def row(m):
        views = str(m.min_views) if m.min_views == m.max_views else f"{m.min_views}+"
        memory = f"{m.memory(10_000, [100, 100]) / 2**30:.1f} GiB"
        level = m.certificate.level if m.certificate else "–"
        return [f"`{m.name}`", m.summary, m.citation, level, views, m.gaps, memory]

    header = ["Name", "Idea", "Source", "Level", "Views", "Gaps", "Memory"]
    return table(header, map(row, ALL_RECORDS), 6)


def certificates():
    def row(name, c):
        original = f"[{c.address.split('/', 3)[-1]}]({c.address}), {c.commit}"
        speed = str(c.speed or "")
        return [f"`{name}`", c.level, original, c.result, c.changes, speed]

    header = ["Method", "Level", "Original", "Result", "Set for the comparison", "Speed"]
    return table(header, [row(m.name, m.certificate) for m in ALL_RECORDS if m.certificate], 5)


def parameters(method, only_changed=False):
    """Each parameter's range and its value under each preset, or only those where they differ."""
    paper, fast = (imcbench.estimator(method, preset=p, n_clusters=2) for p in ("paper", "fast"))
    rows = [
        [f"`{name}`", str(allowed), str(getattr(paper, name)), str(getattr(fast, name))]
        for name, allowed in parameter_ranges(type(paper.unwrapped)).items()
        if name != "n_clusters"
    ]
    kept = [row for row in rows if row[2] != row[3] or not only_changed]
    return table(["Parameter", "Allowed", "`paper`", "`fast`"], kept, 2)


def columns():
    rows = [[f"`{name}`", column.metadata["meaning"]] for name, column in COLUMNS.items()]
    return table(["Column", "Meaning"], rows, 2)
