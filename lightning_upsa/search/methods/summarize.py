"""Summaries by choosing words (Schumann et al., 2020), with two more terms.

A move swaps one chosen word for another. The paper's terms are fluency and idf-weighted similarity. Ours charge for
each gap, and favour salient words.
"""

from itertools import islice

from lightning_upsa.config import Config
from lightning_upsa.objective.terms.fluency import BothWays
from lightning_upsa.objective.terms.selection import Cuts, KeptWeight, Required
from lightning_upsa.objective.terms.similarity import Closeness
from lightning_upsa.search.methods.parts import Models, Recipe, assemble, weighted_terms
from lightning_upsa.search.subsets import Subsets, Swap
from lightning_upsa.text.english.protected import kept_spans
from lightning_upsa.text.english.salience import Salience
from lightning_upsa.text.styles import Headline
from lightning_upsa.text.tokens import Sentence


def summarize(models: Models, config: Config) -> Recipe:
    """Return the word search for summaries."""
    weights, settings = config.objective, config.options

    style = Headline()
    phrases = [style.read(term).text for term in config.keep]

    def kept(sentence: Sentence) -> list[float]:
        """Return 1 for each word of a kept term's first mention, and 0 for the others."""
        spans = [span for phrase in phrases for span in islice(kept_spans(sentence, [phrase]), 1)]
        return [any(start <= at < stop for start, stop in spans) for at in range(len(sentence.words))]

    terms = weighted_terms(
        fluency=(lambda: BothWays(models.scorer), weights.fluency),
        sentence=(lambda: Closeness(models.comparer), weights.sentence),
        salience=(lambda: KeptWeight(Salience(models.vocabulary)), settings.salience),
        cuts=(Cuts, settings.cuts),
        keep=(lambda: Required(kept), bool(phrases)),
    )
    start = Subsets(settings.size, kept, config.search.chains, settings.exhaustive)
    return assemble(models, config.model_copy(update={"keep": []}), terms, {Swap(): 1}, start=start, style=style)
