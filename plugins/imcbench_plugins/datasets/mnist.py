"""Noisy MNIST, built from the original digits."""

import gzip

import numpy as np

from imcbench import Array, InputError, MultiViewData, data_folder
from imcbench_plugins.datasets.noisy import image_views, rotated_and_noisy, same_class_partners

PER_PART = 10_000
# The COMPLETER paper gives no strength. This is the spread of the other recipe's uniform noise.
GAUSSIAN_SPREAD = 12**-0.5


def noisy_mnist(recipe: str = "rotated") -> MultiViewData:
    """The last 10,000 training and the 10,000 test digits, as two views.

    Recipe `rotated` follows Wang et al., ICML 2015. Recipe `gaussian` follows the description in
    the COMPLETER paper: the digit as it is, and another of its class under Gaussian noise.
    """
    recipes = {"rotated": rotated_and_noisy, "gaussian": _plain_and_gaussian}
    if recipe not in list(recipes):
        raise InputError(f"recipe of noisy-mnist must be rotated or gaussian; got {recipe!r}.")
    images = _last_items("images-idx3", 28 * 28).reshape(-1, 28, 28)
    return recipes[recipe](images / 255, _last_items("labels-idx1", 1))


def _plain_and_gaussian(images: Array, labels: Array) -> MultiViewData:
    rng = np.random.RandomState(0)
    noisy = images[same_class_partners(labels, rng)] + rng.normal(0, GAUSSIAN_SPREAD, images.shape)
    return image_views({"plain": images, "noisy": noisy}, labels)


def _last_items(kind: str, item_bytes: int) -> Array:
    """An IDX file ends with its items, so taking the last ones skips the header."""
    files = [data_folder() / f"mnist/{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
    tails = [gzip.decompress(file.read_bytes())[-PER_PART * item_bytes :] for file in files]
    return np.frombuffer(b"".join(tails), np.uint8)
