import re
import runpy
from dataclasses import fields
from pathlib import Path

import pytest

from imcbench import Dataset, hide
from imcbench.cli import main
from imcbench.plugin import registry
from imcbench_plugins.metrics.scores import accuracy
from planted import planted

ROOT = Path(__file__).parents[2]
GENERATE = runpy.run_path(str(ROOT / "docs/generate.py"))


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*sorted(ROOT.glob("*.md")), ROOT / "leaderboards/README.md", *sorted(ROOT.glob("docs/*.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text("utf-8")):
        assert anchor in anchors(page.parent / (file or page.name)), f"{file}#{anchor}"


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(docs/([^)#]+)", (ROOT / "README.md").read_text("utf-8")))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}


def test_every_figure_is_shown_by_a_page():
    text = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    shown = set(re.findall(r"!\[.*?\]\(figures/(.*?)\)", text))
    assert shown == {figure.name for figure in ROOT.glob("docs/figures/*")}


def test_every_named_block_of_a_page_is_filled_and_the_rest_is_kept():
    page = "a\n<!-- generated: x -->\n{}<!-- end -->\nb\n<!-- generated: y -->\n{}<!-- end -->\nc"
    fresh = GENERATE["filled"](page.format("stale\n", ""), {"x": lambda: "1", "y": lambda: "\\2"})
    assert fresh == page.format("1\n\n", "\\2\n\n")


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ("<!-- generated: z -->\n<!-- end -->", "Unknown block 'z'"),
        ("<!-- generated: x -->\nprose\n<!-- generated: x -->\n<!-- end -->", "'x' has no"),
    ],
)
def test_an_unknown_or_unclosed_block_is_refused(page, message):
    with pytest.raises(ValueError, match=message):
        GENERATE["filled"](page, {"x": str})


def test_every_block_stands_once():
    pages = map(GENERATE["read"], GENERATE["PAGES"])
    assert sorted(GENERATE["START"].findall("\n".join(pages))) == sorted(GENERATE["BLOCKS"])


def test_ci_runs_the_readmes_test_command():
    assert blocks("README.md", "sh")[1] in (ROOT / ".ci/run").read_text()


def test_every_dataset_is_listed_with_its_credit_and_terms():
    page = (ROOT / "docs/datasets.md").read_text("utf-8")
    for r in registry.records(Dataset).values():
        if not r.name.endswith("+nuisance"):  # these share the row of their clean dataset
            assert f"| `{r.name}` | {r.summary} | {r.credit} | {r.terms} |" in page


def test_the_reference_of_each_hook_has_every_field_of_its_record():
    page = (ROOT / "docs/hooks.md").read_text("utf-8")
    for kind, plural in registry.KINDS.items():
        [section] = [
            part for part in page.split("\n## ") if part.startswith(f"`imcbench_{plural}`")
        ]
        rows = "".join(re.findall(r"^\| (`.*?) \|", section, re.M))
        expected = {field.name for field in fields(kind)} - {"name", "target", "summary"}
        assert set(re.findall(r"`(\w+)`", rows)) == expected


def test_the_method_without_a_package_works(bench):
    Path("idea.py").write_text(blocks("docs/plugins.md", "python")[0])
    assert main(bench.arguments("idea.py:Ward", rates=0, seeds=1)) == 0
    assert bench.saved().acc.tolist() == [1]


def test_the_wrapped_research_script_works(bench):
    for file, code in zip(
        ["paper.py", "wrapped.py"], blocks("docs/plugins.md", "python")[1:3], strict=True
    ):
        Path(file).write_text(code)
    assert main(bench.arguments("wrapped.py:Paper", rates=0.3, seeds=1)) == 0
    assert bench.saved().acc.item() > 0.9


def test_the_guides_neural_method_finds_planted_clusters():
    exec(blocks("docs/development.md", "python")[0], defined := {"__name__": __name__})
    views, labels = planted(separation=10)
    model = defined["Aligned"](n_clusters=3, random_state=0, precision="float32")
    assert accuracy(labels, model.fit_predict(hide(views, "view", 0.3))) > 0.95
    assert list(model.phases_) == ["pretraining", "training"]
