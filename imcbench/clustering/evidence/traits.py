"""What sets each cluster apart."""

import pandas as pd

_PER_CLUSTER = 3
_COLUMNS = ["cluster", "view", "feature", "mean", "mean_of_others", "difference"]


def strongest(table: pd.DataFrame) -> pd.DataFrame:
    """From a table of `markers`, the features that set each cluster furthest apart."""
    ranked = table.loc[table["difference"].notna(), _COLUMNS].sort_values(
        "difference", key=lambda difference: -difference.abs().round(9), kind="stable"
    )
    first = ranked.groupby("cluster").head(_PER_CLUSTER)
    return first.sort_values("cluster", kind="stable", ignore_index=True)
