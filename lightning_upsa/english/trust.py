"""Roughly how often a reader accepts each kind of paraphrase, as far as rules can tell the kinds apart."""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby

from lightning_upsa.english.meaning import keeps_gist, listed_phrases, listed_synonyms, loose_phrases, loose_synonyms
from lightning_upsa.english.wording import is_trivial
from lightning_upsa.english.words import FUNCTION_WORDS, stem
from lightning_upsa.text.tokens import Words

DRIFTS = 0.1  # the trust in what loses, gains or inflects a content word
MOST = 16  # edits from the sure tables, and from the loose ones


@lru_cache(1 << 10)
def listed(source: Words) -> dict[Words, bool]:
    """What the tables make of a sentence, and whether by a sure line."""
    sure = (*listed_phrases(source), *listed_synonyms(source, source))
    loose = (*loose_phrases(source), *loose_synonyms(source, source))
    return dict.fromkeys(loose[:MOST], False) | dict.fromkeys(sure[:MOST], True)


def trust(source: Words, new: Words, attested: bool, share: Callable[[Words], float]) -> float:
    """`attested` says that the corpus or the writer has it too. `share` tells how common a phrase is in the corpus."""
    sure = listed(source).get(new)
    if sure is None and not keeps_gist(source, new):
        return DRIFTS
    if is_trivial(*(" ".join(word for word in words if word != "some") for words in (source, new))):
        return 0
    stems = {stem(word)[0] for word in source}
    if any(word not in source and word not in FUNCTION_WORDS and stem(word)[0] in stems for word in new):
        return DRIFTS if sure is None else 0.4  # "the best book" is not "the best books"
    if sure is not None:
        phrases = (tuple(run) for known, run in groupby(new, source.__contains__) if not known)
        usual = min(math.log10(1 + 1e5 * min(map(share, phrases), default=1)) / 2.5, 1)  # unlike "for what reason"
        return 0.85 if attested else (0.45 if sure else 0.1) + 0.35 * usual
    return 0.3
