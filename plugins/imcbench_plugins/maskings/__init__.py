"""The built-in maskings."""

import imcbench
from imcbench import Masking


@imcbench.hookimpl
def imcbench_maskings() -> list[Masking]:
    return [
        Masking(
            name="view",
            target=f"{__name__}.view:hide",
            summary="that share of the complete samples loses some of its views",
            min_views=2,
        ),
        Masking(
            name="entry",
            target=f"{__name__}.entry:hide",
            summary="that share of the observed values is hidden",
        ),
        Masking(
            name="per-view",
            target=f"{__name__}.per_view:hide",
            summary="each view loses that share of its samples",
            min_views=2,
        ),
        Masking(
            name="unbalanced",
            target=f"{__name__}.per_view:hide_unbalanced",
            summary="the views lose different shares of their samples, which average the rate",
            min_views=2,
        ),
        Masking(
            name="mar",
            target=f"{__name__}.mar:hide",
            summary="that share of the complete samples loses views, mostly those high in view 1",
            min_views=2,
        ),
        Masking(
            name="mnar",
            target=f"{__name__}.mnar:hide",
            summary="that share of the observed values is hidden, mostly the large ones",
        ),
        Masking(
            name="wrong-pairs",
            target=f"{__name__}.wrong_pairs:hide",
            summary="that share of each later view's rows is permuted among itself",
            min_views=2,
        ),
        Masking(
            name="noisy",
            target=f"{__name__}.noisy:hide",
            summary="that share of the samples gets noise in one view, of twice its deviations",
        ),
        Masking(
            name="view-but-last",
            target=f"{__name__}.view_but_last:hide",
            summary="as `view` on the other views; the last is never hidden",
            min_views=3,
        ),
    ]
