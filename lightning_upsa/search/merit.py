"""A reference-free measure of a paraphrase, which picks what rounds of learning teach and judges their results."""

from collections.abc import Sequence

from lightning_upsa.models.loading.models import Models
from lightning_upsa.objective.consensus import consensus, ibleu_weights
from lightning_upsa.storage.tables import chunks
from lightning_upsa.text.tokens import tokenize

PENALTY = 0.15  # between iBLEU's 0.1 and 0.2, so that a gain holds at both
NEIGHBOURS = 24  # how many corpus sentences a candidate is compared with
ROWS = 32  # sources scored at once


def merits(models: Models, sources: Sequence[str], candidates: Sequence[Sequence[str]]) -> list[list[float]]:
    """Return the iBLEU of each source's candidates, against pseudo-references from the corpus."""
    memory, found = models.memory, list[list[float]]()
    assert memory is not None
    for rows in chunks(zip(sources, candidates, strict=True), ROWS):
        inputs = [tokenize(source).words for source, _ in rows]
        peers = [ibleu_weights(memory.peers(words, NEIGHBOURS), words, PENALTY) for words in inputs]
        found += consensus([[tokenize(text).words for text in texts] for _, texts in rows], peers)
    return [[100 * merit for merit in row] for row in found]
