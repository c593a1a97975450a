"""Guards: terms that forbid a candidate, or say nothing."""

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
    """The user's terms stay. It runs on the host, so it counts as costly."""

    cheap = False

    def __init__(self, terms: Sequence[str]) -> None:
        super().__init__()
        self.terms = terms

    def kept(self, sentence: Sentence) -> Iterator[Span]:
        return kept_spans(sentence, self.terms)

    def verbatim(self, sentence: Sentence) -> Verbatim:
        return Verbatim(sentence, self.kept(sentence))

    def prepare(self, sources: Sources) -> None:
        self.sources = sources
        self.spans = {sentence.text: self.verbatim(sentence) for sentence in set(sources.sentences)}

    def allows(self, row: int, old: Words, new: Words) -> bool:
        return self.spans[self.sources.sentences[row].text].allows(new)

    def estimate(self, candidates: Candidates) -> Tensor:
        return torch.zeros_like(candidates.valid, dtype=torch.float)

    def forward(self, candidates: Candidates) -> Tensor:
        allowed = [[self.allows(row, old, new) for new in news] for row, old, news in candidates.spelled]
        return self.sources.tensor(allowed).float().log()


class KeepCode(Keep):
    """So do paths, tags and their like."""

    def verbatim(self, sentence: Sentence) -> Verbatim:
        verbatim = Verbatim(sentence, [*self.kept(sentence), *code_spans(sentence)])
        verbatim.opener = ""  # it may lack its article
        return verbatim


class KeepContent(KeepCode):
    """An edit may change only the small words, and the forms of the others."""

    def allows(self, row: int, old: Words, new: Words) -> bool:
        return super().allows(row, old, new) and content_stems(new) == content_stems(old)
