"""Which of the critic's candidates become results, and when there are enough."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lightning_upsa.english.wording import is_trivial
from lightning_upsa.metrics.bleu import sentence_bleu
from lightning_upsa.proposers.pool import Hypothesis, Pool

OVERLAP = 0.3  # what it costs to repeat an earlier result


@dataclass(frozen=True)
class Choosing:
    floors: tuple[float, float]  # the least confidence of a first result, and of any other
    sure: float  # the confidence at which work stops,
    n: int
    enough: Callable[[Hypothesis], bool] = lambda one: True  # if the result also does its task well enough
    alike: Callable[[str, str], bool] = is_trivial

    def select(self, pool: Pool) -> Iterator[Hypothesis]:
        """Each is the best of those that differ from the ones before it."""
        left, overlap = [one for one in pool.allowed if (one.confidence or 0) >= self.floors[0]], dict[str, float]()
        while left:
            yield (best := max(left, key=lambda one: (one.score or 0) - OVERLAP * overlap.get(one.text, 0)))
            left = [
                one for one in left if (one.confidence or 0) >= self.floors[1] and not self.alike(best.text, one.text)
            ]
            for one in left:
                overlap[one.text] = max(overlap.get(one.text, 0), sentence_bleu(one.text, [best.text]) / 100)

    def lacking(self, pool: Pool) -> int:
        chosen = list(self.select(pool))
        done = bool(chosen) and (chosen[0].confidence or 0) >= self.sure and self.enough(chosen[0])
        return max(self.n - len(chosen), not done)
