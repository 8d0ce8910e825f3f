"""The real cohort of docs/your-data.md, whose commands are the page's `bash` blocks."""

import re
import shlex
from pathlib import Path

from imcbench.cli import main
from imcbench.text import one_line

PAGE = (Path(__file__).parents[2] / "docs/your-data.md").read_text("utf-8")


def test_the_page_has_the_cohorts_clusters_and_survival(shared, bench, capsys):
    Path("cll").mkdir()
    for file in (shared / "cohorts/cll").rglob("*.csv"):
        Path("cll", file.name).symlink_to(file)
    commands = "".join(re.findall(r"```bash\n(.*?)```", PAGE, re.S)).replace("\\\n", "")
    for _, *arguments in map(shlex.split, commands.splitlines()):
        assert main(arguments + ["--subsamples=0"] * (arguments[0] == "cluster")) == 0
    printed = one_line(capsys.readouterr().out)
    lines = re.findall(
        r"^(?:Cluster \d+: \S+ samples|Log-rank test: .*|Hazard ratios[^;]*)", PAGE, re.M
    )
    assert len(lines) == 9 and [line for line in lines if one_line(line) not in printed] == []
