"""A writer's rewrite comes apart into single corrections, and each is accepted on its own evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod

import regex

from lightning_upsa.english.mistakes import kind_of, mends_of, objection, suspects
from lightning_upsa.objective.critic import chance
from lightning_upsa.objective.evidence import Case, Evidence
from lightning_upsa.proposers.pool import Hypothesis, Offers, Pool
from lightning_upsa.proposers.writing import Desk
from lightning_upsa.text.mends import Mend, mended


@dataclass(frozen=True)
class Mending:
    desk: Desk
    evidence: Evidence
    kept: Sequence[regex.Pattern]
    floors: Sequence[float]  # the confidence that the surest correction needs, then the next, and so on

    def __call__(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        cases, weighed = self.cases(pools), {pool.source: list[Mend]() for pool in pools}
        for case, values in zip(cases, self.evidence(cases), strict=True):
            weighed[case.source].append(case.mend._replace(confidence=chance("correct", values)))
        yield [(pool, one) for pool in pools for one in self._choices(pool, weighed[pool.source])]

    def cases(self, pools: Sequence[Pool]) -> list[Case]:
        """Those that no rule forbids."""
        found, drafts = [], {pool.source: one.text for pool, one in next(self.desk.propose(pools, lambda _: 0))}
        for pool in pools:
            drafted = mends_of(source := pool.source, drafts.get(source, source))
            others = [mend._replace(kind=kind_of(source, mend)) for mend in suspects(source)]
            for mend in dict.fromkeys([*drafted, *others]):
                if refusal := objection(source, mend, self.kept):
                    pool.hypotheses.append(replace(hypothesis(source, [mend]), refusal=refusal))
                else:
                    found.append(Case(source, mend, drafted))
        return found

    def _choices(self, pool: Pool, mends: list[Mend]) -> Iterator[Hypothesis]:
        """All the sure corrections, and then the same with one fewer each time."""
        made: list[Mend] = []
        for mend in sorted(mends, key=lambda mend: -(mend.confidence or 0)):
            errors = len(made) or mend.kind == "spelling"  # a word that is none shows that the sentence has one
            if (mend.confidence or 0) >= self.floors[: errors + 1][-1] and not any(map(mend.meets, made)):
                made.append(mend)
            else:
                refusal = f"is passed over, with a confidence of {mend.confidence:.2f}"
                pool.hypotheses.append(replace(hypothesis(pool.source, [mend]), refusal=refusal))
        return (hypothesis(pool.source, made[:count]) for count in range(len(made), 0, -1))


def hypothesis(source: str, mends: Sequence[Mend]) -> Hypothesis:
    chances = [mend.confidence for mend in mends if mend.confidence is not None]
    confidence = prod(chances) if chances else None
    return Hypothesis(mended(source, mends), "writer", sum(chances), confidence=confidence, mends=sorted(mends))
