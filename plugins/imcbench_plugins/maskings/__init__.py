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
    ]
