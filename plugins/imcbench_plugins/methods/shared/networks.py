"""Building blocks of the neural methods."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

_CHUNK = 4096


def normalised_layers(widths: Sequence[int]) -> list[nn.Module]:
    """Linear, BatchNorm and ReLU between each two widths. BatchNorm would cancel a bias."""
    return [
        layer
        for inputs, outputs in pairwise(widths)
        for layer in (
            nn.Linear(inputs, outputs, bias=False),
            nn.BatchNorm1d(outputs),
            nn.ReLU(inplace=True),
        )
    ]


def in_chunks(network: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    """Evaluate a network on any number of rows, in bounded memory."""
    return torch.cat([network(chunk) for chunk in rows.split(_CHUNK)])
