"""A sentence from locked keywords, with words added around them (Miao et al., 2019)."""

from lightning_upsa.config import Config
from lightning_upsa.objective.terms.fluency import Fluency
from lightning_upsa.objective.terms.length import Growth
from lightning_upsa.objective.terms.selection import Locked
from lightning_upsa.search.methods.parts import Models, Recipe, assemble, word_edits
from lightning_upsa.text.styles import Keywords


def compose(models: Models, config: Config) -> Recipe:
    """Return the word search for a sentence around keywords."""
    terms = {
        "fluency": (Fluency(models.scorer), config.objective.fluency),
        "growth": (Growth(config.options.words), config.options.reward),
        "locked": (Locked(), 1),
    }
    # Copying is off, since a copied word would be mistaken for the locked keyword itself.
    edits = word_edits(models, config.edits.model_copy(update={"copy_words": False}))
    return assemble(models, config, terms, edits, style=Keywords())
