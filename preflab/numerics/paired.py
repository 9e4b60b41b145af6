"""Means with t intervals, and paired changes. Axes: s samples, p pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from preflab.core.record import Floats, Ints


@dataclass(frozen=True)
class Means:
    """One entry for each sample; NaN where it is too small."""

    size: Ints
    mean: Floats
    sd: Floats

    @staticmethod
    def of(samples: Sequence[Floats]) -> "Means":
        return Means(
            np.array([len(own) for own in samples]),
            np.array([own.mean() if len(own) else np.nan for own in samples]),
            np.array([own.std(ddof=1) if len(own) > 1 else np.nan for own in samples]),
        )

    @property
    def se(self) -> Floats:
        return np.asarray(self.sd / np.sqrt(self.size.clip(min=1)))

    def interval(self) -> tuple[Floats, Floats]:
        half = special.stdtrit((self.size - 1).clip(min=1), 0.975) * self.se
        return self.mean - half, self.mean + half

    @property
    def p(self) -> Floats:
        """Of the hypothesis that the mean is zero."""
        t = np.abs(self.mean) / np.where(self.se > 0, self.se, np.nan)
        return np.asarray(2 * special.stdtr((self.size - 1).clip(min=1), -t))


def paired_means(samples: Sequence[Floats]) -> tuple[Means, Means, Means]:
    """Before, after and the change, from the complete pairs of each sample (2, p)."""
    samples = [own[:, ~np.isnan(own).any(axis=0)] for own in samples]
    return (
        Means.of([own[0] for own in samples]),
        Means.of([own[1] for own in samples]),
        Means.of([own[1] - own[0] for own in samples]),
    )
