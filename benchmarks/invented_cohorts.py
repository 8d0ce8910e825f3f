"""Families of small cohorts with planted groups, for `kcca_targets.py`."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Family:
    """A recipe for cohorts. Each seed draws the groups' centres, the noise and the gaps anew.

    Attributes:
        sizes: of the groups.
        widths: of the views.
        gaps: per view, the typical distance between two centres, in deviations of the noise.
        noise: `normal`, `heavy` (t with 3 degrees of freedom), `chained` (neighbouring features
            correlate), `factors` (each view has three factors of its own), `shared` (the views
            have two factors in common), `skewed` (log-normal) or `counts` (Poisson).
        marked: the share of the features that differ between the groups.
        split: each view sets only one group apart from the rest.
        related: the last two groups are only this share of a gap apart.
        missing: the share of the samples that lack each view after the first.
    """

    sizes: tuple[int, ...]
    widths: tuple[int, ...]
    gaps: tuple[float, ...]
    noise: str = "normal"
    marked: float = 1.0
    split: bool = False
    related: float = 1.0
    missing: float = 0.2

    def draw(self, seed):
        """The views, and each sample's group."""
        rng = np.random.default_rng(seed)
        labels = rng.permutation(np.repeat(np.arange(len(self.sizes)), self.sizes))
        shared, views = rng.normal(size=(len(labels), 2)), []
        for number, (width, gap) in enumerate(zip(self.widths, self.gaps, strict=True)):
            centres = self._centres(width, rng) * gap
            centres[-1] += (1 - self.related) * (centres[-2] - centres[-1])
            if self.split:
                centres[np.arange(len(centres)) != number] = centres[-1]
            views.append(self._add_noise(centres[labels], shared, rng))
            if number:
                views[-1][rng.random(len(labels)) < self.missing] = np.nan
        return views, labels

    def _centres(self, width, rng):
        """About 1 apart. In fewer dimensions than groups, they lie on a line."""
        count, marked = len(self.sizes), round(self.marked * width)
        centres = np.zeros((count, width))
        if marked < count:
            centres[:, :marked] = rng.permutation(count)[:, None] / marked**0.5
        else:
            centres[:, :marked] = rng.normal(size=(count, marked)) / (2 * marked) ** 0.5
        return centres[:, rng.permutation(width)]

    def _add_noise(self, signal, shared, rng):
        noise = rng.normal(size=signal.shape)
        match self.noise:
            case "heavy":
                return signal + rng.standard_t(3, signal.shape) / 3**0.5
            case "chained":
                return signal + sum(np.roll(noise, step, axis=1) for step in range(4)) / 2
            case "factors" | "shared":
                factors = shared if self.noise == "shared" else rng.normal(size=(len(noise), 3))
                loadings = rng.normal(size=(factors.shape[1], noise.shape[1]))
                return signal + noise + 2 * factors @ loadings / noise.shape[1] ** 0.5
            case "skewed":
                return np.exp(signal + noise + rng.normal(5, 2, noise.shape[1]))
            case "counts":
                levels = rng.normal(2, 1, noise.shape[1]) + (signal + noise) / 2
                return rng.poisson(np.exp(levels)).astype(float)
        return signal + noise


PLAIN = Family((50, 30, 20), (60, 30), (4.5, 3.5))
N_WILD = 3  # the first samples

FAMILIES = {
    "90 in three views": Family((30, 30, 30), (45, 30, 20), (3.3, 3, 2.7)),
    "120 in two views": Family((40, 40, 40), (60, 30), (4, 3)),
    "clear and weak view": Family((40, 30, 20), (100, 30), (6, 1.5)),
    "40 samples": Family((16, 14, 10), (200, 50), (8, 5)),
    "30 samples": Family((19, 11), (80, 50), (5, 4)),
    "six groups": Family((90, 70, 50, 40, 30, 20), (100, 40), (5, 4)),
    "five small groups": Family((20, 15, 10, 8, 7), (100, 60), (7.5, 6)),
    "four fifths, of two": Family((80, 20), (60, 30), (4.5, 3.5)),
    "four fifths, of three": Family((160, 24, 16), (80, 40), (5.5, 4.5)),
    "heavy tails": replace(PLAIN, noise="heavy", gaps=(4, 3)),
    "chained noise": replace(PLAIN, noise="chained", gaps=(5.5, 4.5)),
    "own factors": replace(PLAIN, noise="factors", gaps=(5, 4)),
    "shared factors": replace(PLAIN, noise="shared", gaps=(6, 5)),
    "skewed": replace(PLAIN, noise="skewed", gaps=(5.5, 4.5)),
    "counts": replace(PLAIN, noise="counts", widths=(300, 60), gaps=(7.5, 5)),
    "5,000 features": Family((40, 25, 15), (5000, 300), (14, 6), marked=0.05),
    "1, 2 and 5 features": Family((70, 50, 30), (5, 2, 1), (4, 2.5, 2)),
    "one view": Family((45, 30, 25), (80,), (5.5,)),
    "each view one group": Family((40, 35, 25, 20), (50, 50, 50), (6, 6, 6), split=True, missing=0),
    "two relatives": Family((45, 27, 18), (80, 40), (12, 10), related=0.5),
    "half missing": Family((80, 60, 40, 20), (40, 100, 20), (4, 5, 3.5), missing=0.5),
}


def _one_feature(labels, rng):
    return rng.normal(size=(len(labels), 1)) + rng.choice([0, 1, 2]) * labels[:, None]


def _mutations(labels, rng):
    return 1.0 * (rng.random((len(labels), rng.choice([20, 60, 300]))) < 0.012)


def _nearly_noise(labels, rng):
    centres = rng.normal(scale=rng.uniform(0.1, 0.3), size=(labels.max() + 1, 40))
    return centres[labels] + rng.normal(size=(len(labels), 40))


def _wild_samples(views, rng):
    views = [view.copy() for view in views]
    view = views[rng.integers(len(views))]
    view[:N_WILD] += (
        rng.choice([10, 1000]) * np.nanstd(view, axis=0) * rng.normal(size=view[:N_WILD].shape)
    )
    return views


def _wild_values(views, rng):
    return [np.where(rng.random(view.shape) < 0.003, 1000 * view, view) for view in views]


BAD_VIEWS = {"one feature": _one_feature, "mutations": _mutations, "nearly noise": _nearly_noise}
WILD = {"wild samples": _wild_samples, "wild values": _wild_values}


def wrong_pairs(views, rate, rng):
    """In each view after the first, that share of the rows is shuffled among themselves."""
    views = [view.copy() for view in views]
    for view in views[1:]:
        rows = rng.permutation(len(view))[: int(rate * len(view))]
        view[np.sort(rows)] = view[rows]
    return views
