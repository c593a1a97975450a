"""Corrections that change as little as they can. A draft comes apart into edits, and the critic weighs each."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from lightning_upsa.config.tasks import Dialect
from lightning_upsa.models.drafting.protocol import NoDraft
from lightning_upsa.search.proposers.pool import Hypothesis, Offers, Pool, Proposer
from lightning_upsa.tasks.base import Task
from lightning_upsa.text.corrections import Correction, apply_corrections
from lightning_upsa.text.english.mistakes import (
    corrections_of,
    is_nearest_word,
    kind_of,
    objection,
    respellings,
    suspects,
)
from lightning_upsa.text.english.protected import term_patterns
from lightning_upsa.text.styles import Exact
from lightning_upsa.text.surface import detokenise

if TYPE_CHECKING:
    from lightning_upsa.models.critic import Pair
    from lightning_upsa.search.methods.parts import Recipe
    from lightning_upsa.storage.tables import Benchmark

REWORDING = 0.6  # the least confidence to put another word in a word's place, which is seldom a correction
NEAR = 2  # the most words between two edits that may stand or fall together


class Correct(Task):
    """Put spelling and grammar right, and change nothing else.

    Each of a result's `edits` has its offsets, its `type` and its `confidence`.
    """

    name = like = "correct"
    column = "corrected"
    floors = 0.5, 0.3  # for a sentence's surest edit, and for its others, since mistakes come together
    style = Exact()
    locks_elements = False
    corrects = True
    main_metrics = ("gleu",)

    class Options(Task.Options):
        dialect: Dialect | None = None
        """Respell words in this way. By default, both are accepted."""

    options: Options

    @classmethod
    def metrics(cls, benchmark: Benchmark, outputs: Sequence[str]) -> Mapping[str, Any]:
        from lightning_upsa.tasks.metrics import counts, gleu

        score = gleu.gleu(benchmark.sources, outputs, benchmark.references)
        return {"gleu": score, "untouched": counts.untouched(benchmark.sources, outputs)}

    @classmethod
    def signature(cls) -> str:
        from lightning_upsa.tasks.metrics import gleu

        return gleu.SIGNATURE

    def recipe(self) -> Recipe:
        recipe, dialect = super().recipe(), self.options.dialect
        return _in_dialect(recipe, dialect, self.config.keep) if dialect else recipe

    def word_search(self) -> Recipe:
        from lightning_upsa.search.methods.correct import correct

        return correct(self.models, self.config)

    def proposers(self) -> list[Proposer]:
        return [self.search, *self.steering.proposers]

    def groups(self, pools: Sequence[Pool]) -> Iterator[Sequence[Pool]]:
        yield from filter(None, [self.eligible(pools)])

    def refusal(self, source: str, text: str) -> str | None:
        return None  # each edit is guarded as it is weighed

    def pair(self, source: str, text: str) -> Pair:
        return super().pair(detokenise(source), detokenise(text))

    def search(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        """Yield all the sure edits, and then one fewer each time. What a pass has changed, the next reads again."""
        weighed = {pool.source: list[Correction]() for pool in pools}
        texts, active = {pool.source: pool.source for pool in pools}, list(pools)

        def weigh(new: Sequence[tuple[Pool, Correction]]) -> None:
            for pool, edit in self._weigh((p, e) for p, e in new if _is_new(p.source, e, weighed[p.source])):
                weighed[pool.source].append(edit)

        for _ in range(1 + self.budget.drafts // 4):
            drafts = zip(active, self._drafts(active, texts), strict=True) if active else ()
            found = [(pool, corrections_of(pool.source, draft)) for pool, draft in drafts]
            weigh([(p, e) for p, own in found for e in (*own, *_looked_up(p.source))])
            weigh([(p, e) for p, own in found for e in self._joined_edits(p.source, own, weighed[p.source])])
            before = texts
            texts = {source: apply_corrections(source, self._made(edits)) for source, edits in weighed.items()}
            active = [pool for pool in active if texts[pool.source] != before[pool.source]]
        self._weigh_again(pools, weighed)
        offers: Offers = []
        for pool in pools:
            made = self._made(edits := weighed[pool.source])
            offers += [(pool, _hypothesis(pool.source, made[:count])) for count in range(len(made), 0, -1)]
            rivals = (_hypothesis(pool.source, [edit]) for edit in edits if edit not in made)
            pool.hypotheses += [replace(one, refusal=one.passed_over) for one in rivals]
        yield offers

    def rescore(self, offers: Offers) -> Sequence[Hypothesis]:
        """A user's own edit comes as a text, and is weighed here."""
        scored = []
        for pool, one in offers:
            if not one.corrections:
                weighed = self._weigh((pool, edit) for edit in corrections_of(pool.source, one.text))
                refusal = None if (made := self._made(e for _, e in weighed)) else "has no edit that the critic accepts"
                one = replace(one, refusal=refusal) if refusal else _hypothesis(pool.source, made, one.proposer)
            scored.append((pool, replace(one, score=one.score or 0.0)))
        return self.steering(scored)

    def select(self, pool: Pool) -> Iterator[Hypothesis]:
        return iter(pool.allowed)

    def _drafts(self, pools: Sequence[Pool], texts: dict[str, str]) -> list[str]:
        masks = [self.stand_ins(detokenise(pool.source)) for pool in pools]
        hidden = [mask.hide(detokenise(texts[pool.source])) for pool, mask in zip(pools, masks, strict=True)]
        found = []
        for pool, mask, draft in zip(pools, masks, self.drafter([self.request(t, t, 0) for t in hidden]), strict=True):
            if isinstance(draft, NoDraft) and texts[pool.source] == pool.source:
                pool.skipped = draft.reason
            found.append(mask.show(draft) if draft and isinstance(draft, str) else texts[pool.source])
        return found

    def _weigh(self, edits: Iterable[tuple[Pool, Correction]]) -> list[tuple[Pool, Correction]]:
        """Return the distinct edits that no guard forbids, each with the critic's confidence."""
        allowed, kept = [], term_patterns(self.config.keep)
        distinct = {(pool.source, apply_corrections(pool.source, [edit])): (pool, edit) for pool, edit in edits}
        for (source, text), (pool, edit) in distinct.items():
            if refusal := objection(source, edit, kept):
                pool.hypotheses.append(replace(_hypothesis(source, [edit]), refusal=refusal))
            else:
                allowed.append((pool, edit, self.pair(source, text)))
        chances = zip(allowed, self.critic.chances([pair for *_, pair in allowed]), strict=True)
        return [(pool, _rated(pool.source, edit, chance)) for (pool, edit, _), chance in chances]

    def _weigh_again(self, pools: Sequence[Pool], weighed: dict[str, list[Correction]]) -> None:
        """Weigh each failed edit that borders a made one in the mended text, since that mistake may have hidden it."""
        again = []
        for source in (pool.source for pool in pools):
            made = self._made(edits := weighed[source])
            for at, edit in enumerate(edits):
                needed = [other.confidence or 0 for other in made if _borders(source, edit, other)]
                if needed and not any(map(edit.meets, made)):
                    texts = (apply_corrections(source, own) for own in (made, [*made, edit]))
                    again.append((source, at, min(needed), self.pair(*texts)))
        for (source, at, most, _), chance in zip(again, self.critic.chances([one[3] for one in again]), strict=True):
            # It ranks under the edits that it needs, so that no result has it without them.
            weighed[source][at] = _rated(source, weighed[source][at], chance, math.nextafter(most, 0))

    def _made(self, corrections: Iterable[Correction]) -> list[Correction]:
        """Return the edits to make, surest first."""
        made: list[Correction] = []
        for correction in sorted(corrections, key=lambda correction: -(correction.confidence or 0)):
            rewords = correction.kind == "wording" and self.config.critic.min_confidence is None
            least = REWORDING if rewords else self.floors[bool(made) and correction.kind != "spelling"]
            if (correction.confidence or 0) >= least and not any(map(correction.meets, made)):
                made.append(correction)
        return made

    def _joined_edits(
        self, source: str, edits: Sequence[Correction], weighed: Sequence[Correction]
    ) -> Iterator[Correction]:
        """Yield as one edit each two neighbours that failed alone, as those from "is belonging" to "belongs" do."""
        made = self._made(weighed)
        # Only the edits that passed the guards have been weighed.
        failed = {edit[:3] for edit in weighed if not any(map(edit.meets, made))}
        for one, other in pairwise(edits):
            if {one[:3], other[:3]} <= failed and len((between := source[one.stop : other.start]).split()) <= NEAR:
                joined = Correction(one.start, other.stop, one.new + between + other.new)
                yield joined._replace(kind=kind_of(source, joined))


def _rated(source: str, edit: Correction, chance: float, most: float = 1) -> Correction:
    # The critic reads pieces and not letters, and has met a common misspelling as often as many a word.
    return edit._replace(confidence=min(math.sqrt(chance) if is_nearest_word(source, edit) else chance, most))


def _looked_up(source: str) -> list[Correction]:
    """Return the dictionary's edits."""
    return [edit._replace(kind=kind_of(source, edit)) for edit in suspects(source)]


def _borders(source: str, one: Correction, other: Correction) -> bool:
    return not source[min(one.stop, other.stop) : max(one.start, other.start)].strip()


def _is_new(source: str, edit: Correction, weighed: Sequence[Correction]) -> bool:
    return all(apply_corrections(source, [edit]) != apply_corrections(source, [old]) for old in weighed)


def _hypothesis(source: str, corrections: Sequence[Correction], proposer: str = "writer") -> Hypothesis:
    chances = [correction.confidence for correction in corrections if correction.confidence is not None]
    confidence = math.prod(chances) if chances else None
    return Hypothesis(
        apply_corrections(source, corrections),
        proposer,
        sum(chances),
        confidence=confidence,
        corrections=sorted(corrections),
    )


def _in_dialect(recipe: Recipe, dialect: Dialect, keep: Sequence[str]) -> Recipe:
    """Return a corrector, with or without a writer, that also spells words in the user's dialect."""
    kept = term_patterns(keep)

    def select(pool: Pool) -> Iterator[Hypothesis]:
        source = pool.source
        for one in [*recipe.select(pool)] or [pool.input] * (not pool.skipped):
            corrections = one.corrections or corrections_of(source, one.text)
            respelled = [edit for edit in respellings(source, dialect, kept) if not any(map(edit.meets, corrections))]
            if corrections := sorted([*corrections, *respelled]):
                yield replace(one, text=apply_corrections(source, corrections), corrections=corrections)

    return replace(recipe, select=select)
