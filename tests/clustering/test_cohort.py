"""The real cohort of docs/your-data.md, whose commands are the page's `bash` blocks."""

import re
import shlex
from pathlib import Path

import pandas as pd
from scipy import stats

from imcbench.cli import main
from imcbench.text import one_line

PAGE = (Path(__file__).parents[2] / "docs/your-data.md").read_text("utf-8")


def test_the_page_has_the_cohorts_clusters_and_scipys_log_rank_test(shared, bench, capsys):
    Path("cll").mkdir()
    for file in (shared / "cohorts/cll").rglob("*.csv"):
        Path("cll", file.name).symlink_to(file)
    commands = "".join(re.findall(r"```bash\n(.*?)```", PAGE, re.S)).replace("\\\n", "")
    for _, *arguments in map(shlex.split, commands.splitlines()):
        assert main(arguments + ["--subsamples=0"] * (arguments[0] == "cluster")) == 0
    printed = one_line(capsys.readouterr().out)
    lines = re.findall(
        r"^(?:Cluster \d+: \S+ samples|Log-rank test: .*|Hazard ratios.*)", PAGE, re.M
    )
    assert len(lines) == 7 and [line for line in lines if one_line(line) not in printed] == []

    clinical = pd.read_csv("cll/cll_metadata.csv", index_col=0)[["T5", "treatedAfter"]]
    known = pd.read_csv("labels.csv", index_col=0).join(
        clinical.dropna().astype(float), how="inner"
    )
    test = stats.logrank(
        *(
            stats.CensoredData.right_censored(group.T5, group.treatedAfter == 0)
            for _, group in known.groupby("cluster")
        )
    )
    assert f"chi-squared {test.statistic**2:.2f} (df 1), p = {test.pvalue:.2g};" in printed
