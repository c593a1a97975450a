"""Terms that act as hard constraints: each scores 0, or minus infinity to forbid a candidate."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.text.english.protected import Span, Verbatim, code_spans, kept_spans
from lightning_upsa.text.english.wording import content_stems
from lightning_upsa.text.tokens import Sentence, Words


class Keep(Term):
    """Forbids a candidate that changes one of the user's kept terms. It runs on the host, so it counts as costly."""

    cheap = False

    def __init__(self, terms: Sequence[str]) -> None:
        super().__init__()
        self.terms = terms

    def kept(self, sentence: Sentence) -> Iterator[Span]:
        """Yield the token spans of the user's terms in a sentence."""
        return kept_spans(sentence, self.terms)

    def verbatim(self, sentence: Sentence) -> Verbatim:
        """Return the check on the spans that must stay in a sentence."""
        return Verbatim(sentence, self.kept(sentence))

    def prepare(self, sources: Sources) -> None:
        self.sources = sources
        self.spans = {sentence.text: self.verbatim(sentence) for sentence in set(sources.sentences)}

    def allows(self, row: int, old: Words, new: Words) -> bool:
        """Return whether a row's words may change from `old` to `new`."""
        return self.spans[self.sources.sentences[row].text].allows(new)

    def estimate(self, candidates: Candidates) -> Tensor:
        return torch.zeros_like(candidates.valid, dtype=torch.float)

    def forward(self, candidates: Candidates) -> Tensor:
        allowed = [[self.allows(row, old, new) for new in news] for row, old, news in candidates.spelled]
        return self.sources.tensor(allowed).float().log()


class KeepCode(Keep):
    """Also forbids a change to paths, tags and other code."""

    def verbatim(self, sentence: Sentence) -> Verbatim:
        verbatim = Verbatim(sentence, [*self.kept(sentence), *code_spans(sentence)])
        verbatim.opener = ""  # the first word may lack its article, so a word may go before it
        return verbatim


class KeepContent(KeepCode):
    """Also forbids any change but to function words, and to the inflections of content words."""

    def allows(self, row: int, old: Words, new: Words) -> bool:
        return super().allows(row, old, new) and content_stems(new) == content_stems(old)
