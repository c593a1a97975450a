"""Correction: a small edit is made only if the sentence becomes much more likely."""

from lightning_upsa.config import Config
from lightning_upsa.models.scoring.protocols import SPELLED_OUT
from lightning_upsa.objective.terms.constraints import KeepCode
from lightning_upsa.objective.terms.fluency import Fluency
from lightning_upsa.search.methods.parts import Models, Recipe, assemble
from lightning_upsa.search.phrases import Phrases
from lightning_upsa.text.english import slips
from lightning_upsa.text.english.protected import term_patterns
from lightning_upsa.text.styles import Capitalised

OFFERS = {
    "spelling": slips.misspellings,
    "inflection": slips.inflections,
    "confusion": slips.confusions,
    "omission": slips.omissions,
    "extra": slips.extras,
}
GAINS = {"spelling": 3.5, "inflection": 3.5, "confusion": 5.0, "omission": 3.0, "extra": 7.0}  # in log probability


def correct(models: Models, config: Config) -> Recipe:
    """Return the word search for corrections, in which each kind of edit has its own least gain."""
    guard = KeepCode(config.keep)
    terms = {"fluency": (Fluency(models.scorer), config.objective.fluency), "keep": (guard, 1)}
    edits = {
        Phrases(kind, offer, config.edits.top_k, guard): 1 + (kind == "spelling") for kind, offer in OFFERS.items()
    }
    thresholds = dict(GAINS)
    # A model that scores all unknown words as one finds a misspelling far likelier than it is.
    thresholds["spelling"] += SPELLED_OUT - models.scorer.unknown
    return assemble(models, config, terms, edits, thresholds, style=Capitalised(term_patterns(config.keep)))
