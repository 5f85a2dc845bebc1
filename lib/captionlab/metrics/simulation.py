"""Try the verdict rule on made-up systems whose true difference is known."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from captionlab.errors import CaptionlabError
from captionlab.metrics.columns import Statistics
from captionlab.metrics.intervals import compare


@dataclass(frozen=True)
class VerdictRates:
    """The share of simulated experiments that ended in each verdict, and how their intervals did."""

    supported: float  # the power, when the effect is positive
    contradicted: float
    inconclusive: float
    covered: float  # the share of intervals that hold the true difference
    half_width: float  # the intervals' median, in points

    @property
    def called_different(self) -> float:
        """The false-alarm rate, when the effect is zero."""
        return self.supported + self.contradicted


def simulate(
    effect: float = 0.0,
    seed_spread: float = 0.0,
    *,
    image_spread: float = 40.0,
    persistence: float = 0.5,
    images: int = 1000,
    seeds: int = 3,
    trials: int = 1000,
    random_seed: int = 0,
) -> VerdictRates:
    """Run `compare` on `trials` experiments, each with new images and new seeds. All noise is normal.

    effect: the true difference between the systems, in points.
    seed_spread: the standard deviation of a shift that a seed gives to all images alike.
    image_spread: the standard deviation, over images, of the difference between one run of each system.
    persistence: the share of that variance that belongs to the systems, and so recurs with every seed.
    """
    if not 0 <= persistence <= 1 or min(images, seeds, trials) < 1 or min(seed_spread, image_spread) < 0:
        raise CaptionlabError("Persistence lies in 0 to 1, counts are positive and spreads are not negative.")
    generator = np.random.default_rng(random_seed)

    def system(level: float) -> list[Statistics]:
        recurring = generator.normal(0, image_spread * np.sqrt(persistence / 2), images)
        fresh = generator.normal(0, image_spread * np.sqrt((1 - persistence) / 2), (seeds, images))
        shifts = generator.normal(0, seed_spread, (seeds, 1))
        return [{"score": run} for run in level + recurring + fresh + shifts]

    comparisons = [compare(system(effect), system(0), "score") for _ in range(trials)]
    verdicts = Counter(comparison.verdict for comparison in comparisons)
    return VerdictRates(
        supported=verdicts["supported"] / trials,
        contradicted=verdicts["contradicted"] / trials,
        inconclusive=verdicts["inconclusive"] / trials,
        covered=sum(comparison.low <= effect <= comparison.high for comparison in comparisons) / trials,
        half_width=float(np.median([comparison.high - comparison.difference for comparison in comparisons])),
    )
