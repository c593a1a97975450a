"""What the critic knows of a source and a candidate: a few numbers, from small models, the writer and a dictionary."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from torch import Tensor

from lightning_upsa.english.wording import content_stems, differences, real_words
from lightning_upsa.models.encoder import Encoder
from lightning_upsa.models.entailment import Entailment
from lightning_upsa.scorers.causal import CausalScorer
from lightning_upsa.text.layout import split
from lightning_upsa.writers.protocol import Surprise

Pair = tuple[str, str]
Values = dict[str, float]


@dataclass(frozen=True)
class Signals:
    encoder: Encoder
    scorer: CausalScorer
    entailment: Entailment | None  # the costliest
    surprises: Callable[[Sequence[Pair]], Sequence[Sequence[Surprise]]] = lambda pairs: [() for _ in pairs]
    mutual: bool = True  # whether the source should follow from the candidate too, as it need not from a summary

    def __call__(self, pairs: Sequence[Pair]) -> list[Values]:
        if not pairs:
            return []
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        kinds = [map(_wording, pairs), self._likeness(texts, pairs), self._likelihood(pairs)]
        kinds += [_entailed(self.entailment, pairs, self.mutual)] if self.entailment else []
        return [{k: float(v) for part in parts for k, v in part.items()} for parts in zip(*kinds, strict=True)]

    def _likeness(self, texts: list[str], pairs: Sequence[Pair]) -> Iterator[Values]:
        vectors = dict(zip(texts, zip(*self.encoder(texts), strict=True), strict=True))
        for source, text in pairs:
            (old, olds), (new, news) = vectors[source], vectors[text]
            cosines = olds @ news.T
            yield {
                "distance": math.log(1.02 - float(old @ new)),
                "unmatched_old": _unmatched(cosines),
                "unmatched_new": _unmatched(cosines.T),
            }

    def _likelihood(self, pairs: Sequence[Pair]) -> Iterator[Values]:
        """The writer's own, which is the best sign of a strained word or a wrong sense, or else a small model's."""
        found = dict(zip(pairs, self.surprises(pairs), strict=True))
        others = self._fluency([pair for pair in pairs if not found[pair]])
        return (_surprise(pair[0], found[pair]) if found[pair] else next(others) for pair in pairs)

    def _fluency(self, pairs: Sequence[Pair]) -> Iterator[Values]:
        scores = self.scorer.scores([text for pair in pairs for text in pair])
        for source, text in pairs:
            old, new = scores[source], scores[text]
            yield {
                "fluency": float(new.mean()),
                "fluency_gain": float((new.mean() - old.mean()).clamp(-1.5, 1.5)),
                "fluency_loss": float((old.sum() - new.sum()).clamp(0, 20)),
            }


def _surprise(source: str, pieces: Sequence[Surprise]) -> Values:
    # The bytes of an emoji or of another script are there because the constraints keep them.
    pieces = [one for one in pieces if "\ufffd" not in one.piece] or pieces
    nats, known = [piece.nats for piece in pieces], source.casefold()
    return {
        "surprise": math.log1p(sum(nats)),
        "surprise_mean": sum(nats) / len(nats),
        "surprise_most": max(nats),
        "surprise_new": max((one.nats for one in pieces if one.piece.strip().casefold() not in known), default=0),
        "shock": math.sqrt(sum(max(one - 4, 0) for one in nats)),
        "regret": math.log1p(sum(piece.regret for piece in pieces)),
    }


def _unmatched(cosines: Tensor) -> float:
    """How far the pieces of one text are from their best matches in the other."""
    return math.log1p(float((0.8 - cosines.amax(1)).clamp(min=0).sum())) if cosines.numel() else 0.0


def _entailed(model: Entailment, pairs: Sequence[Pair], mutual: bool) -> Iterator[Values]:
    verdicts = model([*pairs, *(pair[::-1] for pair in pairs)] if mutual else [*map(_supported, pairs)])
    odds = (verdicts[:, 0] - verdicts[:, 1:].logsumexp(1)).clamp(min=-3).view(1 + mutual, -1)
    for both in odds.T.tolist():
        yield {"entails": both[0], "entailed": both[-1], "entailment": min(both)}


def _supported(pair: Pair) -> Pair:
    """Only the sentences that a summary draws on, since the model learned from short premises."""
    words = {piece.text: content_stems(piece.text) for piece in split(pair[0])}
    wanted, chosen = content_stems(pair[1]), set()
    while words and wanted & words[best := max(words, key=lambda one: len(wanted & words[one]))]:
        chosen.add(best)
        wanted -= words[best]
    return " ".join(one for one in words if one in chosen) or pair[0], pair[1]


def _wording(pair: Pair) -> Values:
    old, new = (len(real_words(text)) + 1 for text in pair)
    source = {"length": math.log(old), "lower": pair[0].islower(), "question": pair[0].endswith("?")}
    return differences(*pair) | source | {"growth": math.log(new / old)}
