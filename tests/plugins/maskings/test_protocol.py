"""What every built-in masking owes the protocol."""

import hashlib
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imcbench
from imcbench import NotApplicable, presence

PINNED = {
    "view": "632386ab735b02f0",
    "entry": "c801074ca1a8fb85",
    "per-view": "6598797cc685adaa",
    "unbalanced": "9a57e61998b5ec8a",
    "mar": "983fbabc118952ba",
    "mnar": "f604c440c7b2cb51",
}
every_masking = pytest.mark.parametrize("masking", PINNED)
percents = st.integers(0, 100)


@st.composite
def views_with_gaps(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    n, dims = draw(st.integers(1, 40)), draw(st.lists(st.integers(1, 4), min_size=2, max_size=5))
    gaps, anchors = draw(st.sampled_from([0, 0, 0.2, 0.5])), rng.integers(len(dims), size=n)
    views = [rng.integers(5, size=(n, dim)).astype(float) for dim in dims]
    for v, view in enumerate(views):
        view[(rng.random(n) < gaps) & (anchors != v)] = np.nan
        view[:, 1:][rng.random((n, dims[v] - 1)) < gaps] = np.nan
    return views


def gaps(views):
    return np.isnan(np.hstack(views))


def rounded(count, share):
    return math.floor(share * int(count) + Fraction(1, 2))


def lost_and_due(masking, before, after, rate):
    """What the masking counts, as hidden and as its definition demands."""
    if masking in ("entry", "mnar"):
        return gaps(after).sum() - gaps(before).sum(), rounded((~gaps(before)).sum(), rate)
    had, has = presence(before), presence(after)
    if masking in ("view", "mar"):
        return (had != has).any(axis=1).sum(), rounded(had.all(axis=1).sum(), rate)
    last = len(before) - 1
    factors = [
        1 if masking == "per-view" else Fraction(1, 2) + Fraction(v, last) for v in range(last + 1)
    ]
    due = [rounded(size, rate * f) for size, f in zip(had.sum(axis=0), factors, strict=True)]
    return (had != has).sum(axis=0).tolist(), due


@every_masking
@given(views=views_with_gaps(), percents=st.tuples(percents, percents), seed=st.integers(0, 99))
def test_counts_are_exact_masks_nest_and_no_sample_loses_everything(masking, views, percents, seed):
    previous, refused = gaps(views), False
    for percent in [0, *sorted(percents)]:
        try:
            masked = imcbench.hide(views, masking, percent / 100, seed)
        except NotApplicable:
            assert percent > 0 and masking not in ("view", "mar")
            refused = True
            continue
        assert not refused
        lost, due = lost_and_due(masking, views, masked, Fraction(percent, 100))
        assert lost == due
        assert gaps(masked)[previous].all()
        assert not gaps(masked).all(axis=1).any()
        previous = gaps(masked)
        assert (np.hstack(masked)[~previous] == np.hstack(views)[~previous]).all()


@every_masking
def test_masks_are_pinned(masking):
    views = [np.arange(60 * dim).reshape(60, dim) * 37 % 101.0 for dim in (3, 2, 4)]
    views[1][::7] = views[2][::5, 1] = np.nan
    mask = gaps(imcbench.hide(views, masking, 0.4, seed=3))
    assert hashlib.sha256(mask.tobytes()).hexdigest()[:16] == PINNED[masking]
    assert (mask != gaps(imcbench.hide(views, masking, 0.4, seed=4))).any()


@every_masking
def test_rate_zero_hides_nothing_of_a_single_view(masking):
    assert not gaps(imcbench.hide([np.eye(4)], masking, 0)).any()


@pytest.mark.parametrize("masking", ["view", "per-view", "unbalanced", "mar"])
def test_whole_views_cannot_be_hidden_from_one_view(masking):
    with pytest.raises(NotApplicable, match="at least 2 views"):
        imcbench.hide([np.eye(4)], masking, 0.5)


def test_halves_round_up_for_the_rate_as_written():
    masked = imcbench.hide([np.ones((90, 1))] * 2, "view", 0.35)
    assert gaps(masked).sum() == 32


@pytest.mark.parametrize(
    ("masking", "n_views", "highest"),
    [
        ("entry", 2, 0.75),
        ("mnar", 2, 0.75),
        ("per-view", 2, 0.5),
        ("per-view", 4, 0.75),
        ("unbalanced", 2, 0.5),
    ],
)
def test_the_highest_possible_rate_is_reached_and_no_more(masking, n_views, highest):
    views = [np.arange(200.0).reshape(100, 2)] * n_views
    masked = imcbench.hide(views, masking, highest)
    assert gaps(masked).mean() == highest
    with pytest.raises(NotApplicable, match="some sample"):
        imcbench.hide(views, masking, highest + 0.01)
