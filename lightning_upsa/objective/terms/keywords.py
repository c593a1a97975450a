"""Keyword similarity: the least, over the input's keywords, of the best cosine to any word of the candidate."""

from torch import Tensor

from lightning_upsa.models.embeddings import WordVectors
from lightning_upsa.models.kernels.linear import compiled_loops
from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.text.keywords import keywords
from lightning_upsa.text.vocabulary import PAD

FLOOR = 0.01  # a cosine of 0 or less would give every candidate the same score: none


class KeywordSimilarity(Term):
    """Scores the log cosine of the input's worst-matched keyword. `share` and `nouns` control which are extracted."""

    def __init__(self, vectors: WordVectors, share: float, nouns: bool = False) -> None:
        super().__init__()
        self.vectors, self.share, self.nouns = vectors, share, nouns

    def prepare(self, sources: Sources) -> None:
        encode, stopwords = sources.vocabulary.encode_against, sources.vocabulary.stopwords
        found = [encode(keywords(one.words, self.share, self.nouns, stopwords), one.words) for one in sources.sentences]
        self.keywords = sources.tensor(found)

    def forward(self, candidates: Candidates) -> Tensor:
        wanted = self.keywords[candidates.rows]  # (R, K)
        directions = self.vectors(wanted)
        counts, loops = (wanted != PAD).sum(1), compiled_loops(self.keywords)

        def cosines(tokens: Tensor) -> Tensor:
            """Return cosines to the keywords, (R, N) -> (R, N, K). A word matches itself even if it has no vector."""
            found = self.vectors.dots(tokens, directions, counts, loops)
            return found.clamp_(FLOOR, 1).masked_fill_(tokens[..., None] == wanted[:, None], 1)

        new = cosines(candidates.words.flatten(1)).unflatten(1, candidates.words.shape[1:])
        best = candidates.max(cosines(candidates.states.tokens[candidates.rows]), new)
        return best.masked_fill(wanted[:, None] == PAD, 1).amin(2).log()
