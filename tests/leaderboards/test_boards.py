"""What the committed leaderboards promise about their runs."""

from generator.common import runs_of


def test_in_entries_each_method_met_the_gaps_itself():
    runs = runs_of("entries")
    assert set(runs["preset"]) == {"tuned"} and set(runs["status"]) == {"ok"}
    assert not runs["params"].str.contains("pca").any() and not runs["filled"].any()
