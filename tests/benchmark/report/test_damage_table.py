"""The table that compares maskings."""

from boards import grid, report, section

CASES = {
    ("view", 0): {"a": [0.9, 0.7], "b": [0.6, 0.6], "one-view": [0.7, 0.5, 0.1]},
    ("view", 0.5): {"a": [0.8, 0.6], "b": [0.6], "one-view": [0.5, 0.5, 0.1]},
    ("wrong-pairs", 0.5): {"a": [0.5, 0.3], "b": [0.7, 0.6], "one-view": [0.7, 0.5]},
}


def table(folder, cases):
    rows = [row for m, rate in cases for row in grid(CASES[m, rate], masking=m, rate=rate)]
    return section(report(folder, rows), "The cost of each masking")


def test_each_change_is_over_the_same_datasets_and_marked_below_the_floor(tmp_path):
    text = table(tmp_path, CASES)
    assert "over d0, d1." in text and "does not beat one-view" in text
    assert "| Method | Rate 0 | view 0.5 | wrong-pairs 0.5 |" in text
    assert "| a | 80.0 | -10.0 | -40.0 ↓ |" in text
    assert "| b | 60.0 | – | +5.0 |" in text
    assert "| one-view | 60.0 | -10.0 | +0.0 |" in text


def test_it_needs_two_maskings_and_rate_zero(tmp_path):
    assert not table(tmp_path, list(CASES)[:2]) and not table(tmp_path, list(CASES)[1:])
