"""BatchNorm's statistics, measured on the weights that training ended with."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn


@contextmanager
def statistics_measured(model: nn.Module) -> Iterator[None]:
    """Each BatchNorm that runs in the block takes the plain mean of those batches' statistics.

    Its running statistics start at 0 and 1 and forget slowly, so after a short training they are
    far from the truth. Dropout is off in the block, as it is in evaluation.
    """
    layers = [layer for layer in model.modules() if isinstance(layer, nn.BatchNorm1d)]
    momenta = [layer.momentum for layer in layers]
    model.eval()
    for layer in layers:
        layer.train().momentum = None
        if layer.num_batches_tracked is not None:
            layer.num_batches_tracked.zero_()
    try:
        with torch.no_grad():
            yield
    finally:
        model.train()
        for layer, momentum in zip(layers, momenta, strict=True):
            layer.momentum = momentum


def has_running_statistics(model: nn.Module) -> bool:
    return any(getattr(layer, "track_running_stats", False) for layer in model.modules())
