"""Corrections that change as little as they can. See docs/engineer.md."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lightning_upsa.config import Config
from lightning_upsa.english.languages import is_foreign
from lightning_upsa.english.mistakes import mends_of, objection, respellings
from lightning_upsa.english.protected import term_patterns
from lightning_upsa.models.causal import Reader
from lightning_upsa.objective.evidence import Evidence
from lightning_upsa.proposers.mending import Mending
from lightning_upsa.proposers.pool import Hypothesis, Pool
from lightning_upsa.recipes.efforts.written import Studio
from lightning_upsa.recipes.parts import Recipe, no_search
from lightning_upsa.scorers.causal import CausalScorer
from lightning_upsa.text.mends import mended
from lightning_upsa.text.styles import Exact
from lightning_upsa.text.surface import untokenised
from lightning_upsa.writers.protocol import Request

log = logging.getLogger(__name__)

FLOORS = 0.78, 0.5, 0.25  # a doubtful correction is made only beside sure ones, since most sentences are right


def correct(studio: Studio) -> Recipe:
    models, config = studio.models, studio.config
    desk = replace(studio.desk("correct", lambda text: Request(untokenised(text)), lambda _, new: new), drafts=1)
    scorer = CausalScorer(models.pretrained("critic.fluency", "AutoModelForCausalLM", Reader))
    floors = FLOORS if config.critic.min_confidence is None else [config.critic.min_confidence]
    mending = Mending(desk, Evidence(scorer, desk.surprises), term_patterns(config.keep), floors)
    return Recipe(no_search(Exact()), [mending], groups=desk.groups)


def careful(recipe: Recipe, config: Config) -> Recipe:
    """With or without a writer: other languages stay, edits have kinds, and words are spelled in the user's dialect."""
    kept, dialect = term_patterns(config.keep), config.correct.dialect

    def groups(pools: Sequence[Pool]) -> Iterator[Sequence[Pool]]:
        if foreign := [pool.source for pool in pools if is_foreign(pool.source)]:
            log.warning("Left %d sentences in another language unchanged, such as %r.", len(foreign), foreign[0][:40])
        if english := [pool for pool in pools if pool.source not in foreign]:
            yield from recipe.groups(english)

    def select(pool: Pool) -> Iterator[Hypothesis]:
        source = pool.source
        for one in recipe.select(pool) or [pool.input] * (pool.input.score is not None):
            mends = one.mends or [mend for mend in mends_of(source, one.text) if not objection(source, mend, kept)]
            respelled = respellings(source, dialect, kept) if dialect else ()
            if mends := sorted([*mends, *(mend for mend in respelled if not any(map(mend.meets, mends)))]):
                yield replace(one, text=mended(source, mends), mends=mends)

    return replace(recipe, groups=groups, select=select)
